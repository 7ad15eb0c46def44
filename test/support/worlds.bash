# For jobs with several worlds. Loaded after helpers.
# shellcheck disable=SC2016 # jq's variables

# writers RUN: "WORLD:RANK FILE OFFSET BYTES" for each write to a file in this directory.
writers() {
    events "$1" 'select(.op == "write" and (.path // "" | startswith($here + "/")) and (.path | test("/[a-z]+$")))
        | "\(.world // 0):\(.rank) \(.path | ltrimstr($here + "/")) \(.offset) \(.bytes)"' 2>/dev/null | sort
}

# summary_of RUN LABELS: those lines of SUMMARY, without times.
summary_of() {
    grep -E "^($2):" "$1/SUMMARY" | sed -E 's/: +/: /; s/ after [0-9.]+ s$//'
}

assert_spawn_is_traced() {
    assert_equal "$(writers "$1")" $'0:0 parents 0 1\n1:0 workers 0 2\n1:1 workers 2 2'
    assert_equal "$(summary_of "$1" 'world|trace')" "world: 0, 1 rank, the command itself
world: 1, 2 ranks, started by MPI_Comm_spawn
trace: complete"
}
