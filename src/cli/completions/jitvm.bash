# shellcheck shell=bash
_jitvm() {
    local line=${COMP_LINE:0:COMP_POINT} option
    local word=${line##* }
    COMPREPLY=()
    [[ $word == -* ]] || return 0
    for option in OPTIONS
    do
        # Bash replaces only what follows the word's last colon.
        [[ $option == "$word"* && $word != *=* ]] && COMPREPLY+=("${option#"${word%"${word##*:}"}"}")
    done
    [[ ${COMPREPLY[*]} == *[=:] ]] && compopt -o nospace 2>/dev/null
    return 0
}
complete -o default -F _jitvm jitvm
