# For tests that look at a running job. JOB is the process id of the timeout around its launcher.
# shellcheck disable=SC2034 # the variables are for the tests
PROGRAMS=$BUILT/test/workloads/stacks

start_job() {
    timeout -k 5 "$JOB_SECONDS" "$@" >job.out 2>&1 </dev/null 3>&- &
    JOB=$!
}

end_job() {
    [ -z "${JOB:-}" ] || ! kill "$JOB" 2>/dev/null || wait "$JOB" || true
}

# start_ranks COUNT COMMAND...
start_ranks() {
    start_job mpirun.mpich -n "$@"
}

# line_in FILE TAG: the number of the line in test/workloads/stacks/FILE that is marked line:TAG.
line_in() {
    grep -n "line:$2 " "$ROOT/test/workloads/stacks/$1" | cut -d : -f 1
}

# The tree, without what differs from run to run.
tree_of_job() {
    lanltrace stacks "$JOB" -o stacks "$@" 2>stacks.err |
        sed -E "s/pid [0-9]+ on /pid N on /; s/ on $(hostname)\$/ on HOST/; s|$PWD|.|"
}

shows_tree() {
    TREE=$(tree_of_job "${@:2}")
    [ "$TREE" = "$1" ]
}

# await_tree EXPECTED OPTIONS...: waits for the ranks to get there.
await_tree() {
    local deadline=$((SECONDS + 30))
    set -- "$(with_own_calls "$1")" "${@:2}"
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
    set -- "$(with_own_calls "$1")" "${@:2}"
    wait_until shows_text "$@" || assert_contains "$TREE" "$1"
}

# has_sleepers COUNT: whether so many ranks have got as far as a blocking call of their own.
has_sleepers() {
    [ "$(lanltrace ps "$JOB" 2>&1 | grep -cE ' S .* (places|hang)\.')" = "$1" ]
}

# Gives each host of hosts/cluster processes of its own, for test/support/hosts/ssh.
separate_hosts() {
    local host
    for host in h1 h2 h3; do
        "$ROOT/test/support/hosts/agent" "$host" exec unshare --pid --fork --mount-proc sleep infinity &
        wait_until pgrep -x -P "$!" sleep >"$CLUSTER_DIR/$host.init"
    done
    PATH=$ROOT/test/support/hosts:$PATH
}

# hang_tree RANKS COUNT OTHERS HOST: what test/workloads/stacks/hang.c must show.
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
