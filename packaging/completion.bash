# Bash completion for lanltrace and lanltrace-tracer. Commands, options and choices come from --help.

_lanltrace_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "${COMP_WORDS[COMP_CWORD]}")
}

_lanltrace() {
    local program=$1 current=$2 previous=$3 help commands choices index
    help=$("$program" --help 2>/dev/null)
    commands=$(sed -n 's/^  lanltrace \([a-z][a-z]*\) .*/\1/p' <<<"$help")
    if ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands"; then
        help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null) commands=
    else
        help=$(grep '^  -' <<<"$help")
        for ((index = 1; index < COMP_CWORD; index++)); do
            case ${COMP_WORDS[index]} in
            --) ((++index)) ;;
            mpirun* | mpiexec* | srun | aprun) ;;
            *) continue ;;
            esac
            # The rest is another command's line.
            ! declare -F _command_offset >/dev/null || _command_offset "$index"
            return
        done
    fi

    choices=$(grep -m 1 -oE -- '--[a-z-]+ [a-z]+(\|[a-z]+)+' <<<"$(grep -F -- "$previous " <<<"$help")")
    if [[ $choices == "$previous "* ]]; then
        _lanltrace_offer "$(tr '|' ' ' <<<"${choices#* }")"
    elif [[ $current == -* ]]; then
        _lanltrace_offer "--help $(grep -oE -- '--[a-z][a-z-]+' <<<"$(grep -E '^(usage:|  -)' <<<"$help")")"
    elif ((COMP_CWORD == 1)) && [ -n "$commands" ]; then
        _lanltrace_offer "$commands mpirun mpiexec srun aprun"
    fi
}

complete -o default -F _lanltrace lanltrace lanltrace-tracer
