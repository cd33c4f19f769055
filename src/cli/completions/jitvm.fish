function __jitvm_options
    printf '%s\n' OPTIONS
end
complete -c jitvm -n 'string match -q -- "-*" (commandline -ct)' -a '(__jitvm_options)'
