#compdef jitvm
local -a known=(OPTIONS)
if [[ $PREFIX == -* ]] && ! compset -P '*='; then
    _describe option known -S ''
else
    _files
fi
