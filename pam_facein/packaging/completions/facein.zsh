#compdef facein
local -a choices=(${(f)"$("@completer@" "${(@)words[2,CURRENT]}")"})
case $choices[1] in
:users) _users ;;
:files) _files ;;
:directories) _directories ;;
*) choices=("${(@)choices/$'\t'/:}") && _describe facein choices ;;
esac
