# For tests that look at a running job. JOB is its launcher's process id.
# shellcheck disable=SC2034 # the variables are for the tests
PROGRAMS=$BUILT/test/stacks

start_job() {
    "$@" >job.out 2>&1 3>&- &
    JOB=$!
}

# start_ranks COUNT COMMAND...
start_ranks() {
    start_job mpirun.mpich -n "$@"
}

# line_in FILE TAG: the number of the line in test/stacks/FILE that is marked line:TAG.
line_in() {
    grep -n "line:$2 " "$ROOT/test/stacks/$1" | cut -d : -f 1
}

# The tree, without what differs from run to run.
tree_of_job() {
    lanltrace stacks "$JOB" -o stacks "$@" 2>stacks.err |
        sed -E "s/pid [0-9]+ on $(hostname)\$/pid N on HOST/; s|$PWD|.|"
}

shows_tree() {
    TREE=$(tree_of_job "${@:2}")
    [ "$TREE" = "$1" ]
}

# await_tree EXPECTED OPTIONS...: waits for the ranks to get there.
await_tree() {
    local deadline=$((SECONDS + 30))
    until shows_tree "$@" || ((SECONDS > deadline)); do
        sleep 0.1
    done
    cat stacks.err job.out
    assert_equal "$TREE" "$1"
}

shows_text() {
    TREE=$(tree_of_job "${@:2}")
    [[ $TREE == *"$1"* ]]
}

# await_text PART OPTIONS...
await_text() {
    wait_until shows_text "$@" || assert_contains "$TREE" "$1"
}

# hang_tree RANKS COUNT OTHERS HOST: what test/stacks/hang.c must show.
hang_tree() {
    cat <<END
$1 ($2 processes)
  main at hang.c:$(line_in hang.c exchange)
  [1] (1 process)  <== odd one out: pid N on $4
    exchange at hang.c:$(line_in hang.c input)
    read_input at hang.c:$(line_in hang.c read)
    read
        blocked in read on ./gate
  $3 ($(($2 - 1)) processes)
    exchange at hang.c:$(line_in hang.c barrier)
    MPI_Barrier
END
}
