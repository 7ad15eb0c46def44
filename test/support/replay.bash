# For the tests of replays. A job runs in job/, and is replayed into copy/.
# shellcheck disable=SC2016 # jq's variables

# transfers RUN DIRECTORY [FIELD]: those on files in it, sorted, without the preparation's.
transfers() {
    lanltrace export "$1" | jq -rs --arg in "$2/" '
        (map(select(.call == "syncfs").start_ns) | max // 0) as $prepared | .[]
        | select(.op and .start_ns > $prepared and (.path // "" | startswith($in)))
        | [(.path | ltrimstr($in)), .op, .offset, .bytes, '"${3:-empty}"'] | join(" ")' | sort
}

# files_in DIRECTORY
files_in() {
    find "$1" -mindepth 1 \( -type f -printf '%P %s\n' -o -printf '%P %y\n' \) | sort
}

# same_as_job [FIELD]: `again` is a trace of the replay of `run`.
same_as_job() {
    local original
    original=$(transfers run "$PWD/job" "$@")
    [ -n "$original" ]
    assert_equal "$(transfers again "$PWD/copy$PWD/job" "$@")" "$original"
    assert_equal "$(files_in "copy$PWD/job")" "$(files_in job)"
}
