# shellcheck shell=bash
# Completion of facein(1) for bash.
_facein() {
    local current=${COMP_WORDS[COMP_CWORD]} choice
    COMPREPLY=()
    while IFS=$'\t' read -r choice _; do
        case $choice in
        :users) mapfile -t COMPREPLY < <(compgen -u -- "$current") ;;
        :files) compopt -o default ;;
        :directories) compopt -o dirnames ;;
        "$current"*) COMPREPLY+=("$choice") ;;
        esac
    done < <("@completer@" "${COMP_WORDS[@]:1:COMP_CWORD}")
}
complete -F _facein facein
