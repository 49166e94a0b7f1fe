# Completion of facein(1) for fish.
function __facein_choices
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    for choice in ("@completer@" $words[2..] "$current")
        switch $choice
            case :users
                __fish_complete_users
            case :files
                __fish_complete_path "$current"
            case :directories
                __fish_complete_directories "$current"
            case '*'
                echo $choice
        end
    end
end
complete -c facein -f -a '(__facein_choices)'
