#!/usr/bin/env bats
# Finding the ranks of an untraced job on other hosts: the three of hosts/cluster, and Slurm's one.
# shellcheck disable=SC2016,SC2317 # inner shells expand their own variables, and call the scenes
load ../support/helpers
load ../support/stacks

# inside NAMESPACE SCENE ARGUMENT...: runs the function SCENE under test/support/hosts/NAMESPACE.
inside() {
    export ROOT BUILT JOB_SECONDS
    mkfifo gate
    timeout -k 5 150 "$ROOT/test/support/hosts/$1" bash -ec \
        "$(declare -f wait_until assert_equal assert_contains on_cpu with_own_calls places "$2")"'
        . "$ROOT/test/support/stacks.bash"; "$@"' scene "${@:2}" 3>&-
}

# Each rank and its host, on one line.
places() {
    lanltrace ps "$JOB" | awk 'NR > 1 { print $1, $2 }' | xargs
}

scene_of_open_mpi() {
    separate_hosts
    start_job mpirun.openmpi --mca btl self,tcp "$@" -H h1:1,h2:3,h3:2 "$PROGRAMS/hang.openmpi"
    await_tree "$(hang_tree '[0-5]' 6 '[0,2-5]' h2)"
    assert_equal "$(places)" '0 h1 1 h2 2 h2 3 h2 4 h3 5 h3'
    assert_equal "$(awk '/ --attach / { print $1 }' "$CLUSTER_DIR/ssh.log" | sort -u | xargs)" 'h1 h2 h3'
    echo >gate
    wait "$JOB"
}

@test "Open MPI: other hosts are reached as the launcher reached them" {
    inside cluster scene_of_open_mpi
}

@test "Open MPI: and by their connections, when its ssh commands have ended" {
    inside cluster scene_of_open_mpi --mca plm_rsh_no_tree_spawn 1
}

@test "Open MPI: also where a site's script starts its daemons" {
    write_script start-daemon 'exec orted "$@"'
    inside cluster scene_of_open_mpi --launch-agent "$PWD/start-daemon"
}

scene_of_mpich() {
    separate_hosts
    local ssh=(-launcher ssh -launcher-exec "$ROOT/test/support/hosts/ssh")
    start_job mpirun.mpich "${ssh[@]}" -hosts h2,h3 -n 2 "$PROGRAMS/places.nodebug" rest
    local other=$JOB
    start_job mpirun.mpich "${ssh[@]}" -hosts h1,h2,h3,head -n 6 "$PROGRAMS/places.nodebug" handler
    wait_until has_sleepers 6
    JOB=$other wait_until has_sleepers 2
    assert_equal "$(places)" '0 h1 1 h2 2 h3 3 head 4 h1 5 h2'
    lanltrace kill "$JOB" --ranks 1 --signal USR1
    await_text '[1] (1 process)  <== odd one out: pid N on h2
    (signal handler called)'
    JOB=$other await_text $'[0-1] (2 processes)\n  main\n  run_scenario\n  rest'
}

@test "MPICH: the same, beside another job on the same hosts" {
    inside cluster scene_of_mpich
}

scene_of_lost_hosts() {
    separate_hosts
    start_job mpirun.mpich -launcher ssh -launcher-exec "$ROOT/test/support/hosts/ssh" -hosts h1,h2,h3 \
        -n 6 "$PROGRAMS/places.nodebug" rest
    wait_until has_sleepers 6
    cat >'my agent' <<'END'
#!/bin/sh
printf 'Welcome\r\nto %s' "$2"
[ "$2" != h2 ] || { echo "$1"; exit 255; }
[ "$2" != h3 ] || exec sleep 100
shift
exec ssh "$@"
END
    chmod +x 'my agent'
    await_tree '[0,3] (2 processes)
  main
  run_scenario
  rest
  pause
      blocked in pause
[1-2,4-5] (4 processes): did not answer' --agent "'./my agent' ': no entry'" --timeout 1
    assert_equal "$(head -2 stacks.err)" 'lanltrace: cannot look for ranks on h2: to h2: no entry
lanltrace: cannot look for ranks on h3: no answer in time; see --timeout and --agent'

    # A host that falls silent between two samples.
    lanltrace stacks "$JOB" -o stacks --samples 2 --timeout 1 \
        --agent 'sh -c '\''if [ $0 = h1 ]; then (head -n 1; sleep 9) | ssh $0 "$@"; else ssh $0 "$@"; fi'\' >tree
    assert_equal "$(tail -1 tree)" '[0,3] (2 processes): did not answer'
    if lanltrace kill "$JOB" --signal CONT --agent 'false' 2>error; then false; fi
    assert_equal "$(tail -1 error)" "lanltrace: found no ranks under process $JOB"
}

@test "hosts that refuse or hang are named, and the rest are shown" {
    inside cluster scene_of_lost_hosts
}

scene_of_slurm() {
    local launch launches=('srun --mpi=pmix hang.openmpi' 'srun --mpi=pmi2 hang.mpich')
    for launch in "${launches[@]}"; do
        # shellcheck disable=SC2086 # a command's words
        start_job ${launch% *} --nodelist first -n 4 "$PROGRAMS/${launch##* }"
        await_tree "$(hang_tree '[0-3]' 4 '[0,2-3]' HOST)"
        echo >gate
        wait "$JOB"
    done
    # From outside an allocation, of whose two steps only one has the ranks.
    start_job salloc -n 3 sh -c 'srun true; srun "$0" handler' "$PROGRAMS/places.nodebug"
    wait_until has_sleepers 3
    lanltrace kill "$JOB" --ranks 2 --signal USR1
    await_text '[2] (1 process)  <== odd one out'
}

@test "Slurm: a step's ranks are reached through srun --overlap" {
    [ "$(awk '{ print $3 }' /proc/self/uid_map)" != 1 ] || skip "Slurm needs the real root"
    inside slurm scene_of_slurm
}
