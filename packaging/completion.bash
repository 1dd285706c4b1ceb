# shellcheck shell=bash
# Completion of claret's commands, options and their choices, all read from `claret --help`.

# The options that `command` takes, as "--name" or "--name=values".
_claret_options() {
    awk -v own="options of 'claret $1':" '
        /^[a-z]/ { applies = $0 == own || !/^options of .claret / }
        applies && /^  -/ { print $1 }'
}

_claret() {
    local line=${COMP_LINE:0:COMP_POINT} help commands command='' word words choices
    read -ra words <<<"$line"
    local current=${line##*[[:space:]]}
    [[ -z $current ]] || unset 'words[-1]'
    COMPREPLY=()
    [[ ${words[-1]} != -o ]] || return 0
    help=$("$1" --help 2>/dev/null) || return 0
    commands=$(awk '$1 == "claret" && $2 ~ /^[a-z]+$/ && !seen[$2]++ { print $2 }' <<<"$help")
    for word in "${words[@]:1}"; do
        if [[ -z $command ]] && grep -qxFe "$word" <<<"$commands"; then
            command=$word
        elif [[ $word == -- ]]; then
            return 0
        elif [[ $word != -* && -f $word ]] && ! grep -q "^  claret $command .*\[-- " <<<"$help"; then
            return 0 # the rest belongs to the application
        fi
    done
    case $current in
    -*=*)
        choices=$(_claret_options "$command" <<<"$help" | sed -n "s/^${current%%=*}=\([a-z0-9|]*\)$/\1/p")
        mapfile -t COMPREPLY < <(compgen -W "${choices//|/ }" -- "${current#*=}")
        ;;
    -*)
        choices=$(_claret_options "$command" <<<"$help" | sed 's/=.*/=/')
        mapfile -t COMPREPLY < <(compgen -W "$choices --help --version" -- "$current")
        [[ ${COMPREPLY[*]} != *= ]] || compopt -o nospace 2>/dev/null
        ;;
    *)
        [[ -z $command ]] || return 0
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -W "$commands" -f -- "$current")
        ;;
    esac
    return 0
}

complete -o default -F _claret claret
