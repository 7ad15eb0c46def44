#!/usr/bin/env bats
# Faults of networks and disks, on the three hosts of hosts/cluster. Rank N runs on host N + 1.
# shellcheck disable=SC2154,SC2317 # faults.bash sets variables, and in_cluster calls the scenes
load ../support/helpers
load ../support/faults

# in_cluster MPI SCENE: runs the function SCENE on the head.
in_cluster() {
    export ROOT WORKLOADS
    # shellcheck disable=SC2016 # for the inner shell
    env TMPDIR="$PWD" timeout -k 5 150 "$ROOT/test/support/hosts/cluster" bash -O extglob -ec \
        "$(declare -f wait_until assert_equal assert_contains on use_hosts lost_calls "$2")"'
        . "$ROOT/test/support/faults.bash"; TMPDIR=$3; use_hosts "$1"; "$2"' scene "$@" "$TMPDIR" 3>&-
}

on() {
    "$ROOT/test/support/hosts/agent" "$1" "PATH=$PATH:/usr/sbin TMPDIR=$TMPDIR; export TMPDIR; cd $PWD; $2"
}

use_hosts() {
    use_mpi "$1"
    local agent=$ROOT/test/support/hosts/agent
    if [ "$1" = openmpi ]; then
        launch=("$mpirun" --mca plm_rsh_agent "$agent" --mca oob_tcp_if_include 10.77.0.0/24
            -x TMPDIR -H "h1,h2,h3" -n 3)
    else
        launch=("$mpirun" -launcher rsh -launcher-exec "$agent" -hosts "h1,h2,h3" -n 3)
    fi
}

lost_calls() {
    sed -nE 's/^missing:.*: ([0-9]+) calls dropped: .*/\1/p' "$1/SUMMARY" |
        awk '{ sum += $1 } END { print sum + 0 }'
}

scene_with_unreachable_interfaces() {
    # Listed before the working address: one that swallows packets, and one with no route.
    on h1 'ip address add 10.88.0.1/24 dev eth0; ip address add 10.99.0.1/24 dev eth0
        ip address del 10.77.0.1/24 dev eth0; ip address add 10.77.0.1/24 dev eth0'
    on h2 'ip route add 10.88.0.0/24 dev eth0
        ip neighbour add 10.88.0.1 lladdr 02:00:00:00:00:99 dev eth0'
    close_gate gate
    start lanltrace --no-skew -o run "${launch[@]}" "$app" write:100 await:gate
    wait_until has_written run 0:100 1:100 2:100
    assert_equal "$(jq -c .addresses run/contact)" '["10.88.0.1","10.99.0.1","10.77.0.1"]'
    open_gate gate
    await_job
    assert_equal "$outcome" 0
}

works_with_unreachable_interfaces() {
    in_cluster "$1" scene_with_unreachable_interfaces
    assert_trace run complete
    assert_written run 0:100 1:100 2:100
    run ! compgen -G 'run/records/rank*'
    # With no probe, these come from round trips on the tracers' connections.
    assert_equal "$(sed -nE 's/^clock (h[23]) monotonic_offset_s=([-0-9.]+) .*/\1 \2/p' run/timing |
        xargs printf '%s %.0f\n')" $'h2 1000\nh3 2000'
}

@test "openmpi: unreachable interfaces are passed over" {
    works_with_unreachable_interfaces openmpi
}

@test "mpich: unreachable interfaces are passed over" {
    works_with_unreachable_interfaces mpich
}

scene_with_a_late_run_directory() {
    mkdir shared
    on h2 'mount -t tmpfs nothing shared'
    close_gate gate
    start "${launch[@]}" "$(command -v lanltrace-tracer)" -o shared/run -- \
        "$app" write:100 await:gate write:1
    wait_until are_waiting 3 gate
    wait_until has_written shared/run 0:100 2:100
    on h2 'umount shared'
    wait_until has_written shared/run 0:100 1:100 2:100
    open_gate gate
    await_job
    assert_equal "$outcome" 0
}

works_with_a_late_contact_file() {
    in_cluster "$1" scene_with_a_late_run_directory
    assert_trace shared/run complete
    assert_written shared/run 0:101 1:101 2:101
    run ! compgen -G 'shared/run/records/rank*'
}

@test "openmpi: a tracer placed by hand waits for a late contact file, and its app does not" {
    works_with_a_late_contact_file openmpi
}

@test "mpich: a tracer placed by hand waits for a late contact file, and its app does not" {
    works_with_a_late_contact_file mpich
}

scene_with_a_cut_connection() {
    close_gate gate
    close_gate trigger
    start lanltrace --no-skew -o run "${launch[@]}" "$app" \
        write:100 await:gate write:1000 await:trigger write:1
    wait_until has_written run 0:100 1:100 2:100
    local port
    port=$(jq .port run/contact)
    on h2 "ip rule add ipproto tcp dport $port blackhole"
    open_gate gate
    wait_until are_waiting 3 trigger
    on h2 "ip rule del ipproto tcp dport $port blackhole"
    wait_until has_written run 0:1100 1:1100 2:1100
    on h3 "ip rule add ipproto tcp dport $port blackhole"
    open_gate trigger
    await_job
    assert_equal "$outcome" 0
}

@test "hosts that are cut off from the aggregator, for a while or for good, lose nothing" {
    in_cluster mpich scene_with_a_cut_connection
    assert_trace run complete
    assert_written run 0:1101 1:1101 2:1101
}

scene_with_an_unseen_run_directory() {
    mkdir shared
    on h2 "mount -t tmpfs nothing shared; mount -t tmpfs local $TMPDIR"
    start lanltrace --no-skew -o shared/run "${launch[@]}" "$app" write:100
    await_job
    assert_equal "$outcome" 0
    assert_written shared/run 0:100 2:100
    assert_trace shared/run incomplete
    assert_contains "$(cat job.err)" "rank 1 on h2 could not put"
    assert_contains "$(cat job.err)" "they are in $TMPDIR/lanltrace-"
    assert_contains "$(lanltrace export shared/run --format jsonl 2>&1 >/dev/null)" incomplete
    on h2 'umount shared; lanltrace finish shared/run'
}

@test "a host that cannot see the run directory keeps its records for finish" {
    in_cluster mpich scene_with_an_unseen_run_directory
    assert_trace shared/run complete
    assert_written shared/run 0:100 1:100 2:100
}

scene_with_an_unseen_run_directory_and_a_daemon() {
    mkdir shared
    on h2 "mount -t tmpfs nothing shared; mount -t tmpfs local $TMPDIR"
    close_gate gate
    start lanltrace --no-skew -o shared/run "${launch[@]}" "$app" write:100 1=daemon 1=await:gate
    await_job
    assert_equal "$outcome" 0
    assert_contains "$(cat job.err)" "rank 1 on h2 could not put"
    assert_contains "$(cat job.err)" "they are in $TMPDIR/lanltrace-"
}

@test "the spool is named even if the rank leaves a daemon" {
    in_cluster mpich scene_with_an_unseen_run_directory_and_a_daemon
}

# looked_up RUN: how many of the "look" steps' calls it holds.
looked_up() {
    events "$1" 'select(.call == "access" and (.path | contains("/missing-"))) | .call' | wc -l
}

scene_with_a_full_disk() {
    mkdir small
    mount -t tmpfs -o size=512k small small
    start lanltrace --no-skew -o small/run -- "$app" look:20000 write:10
    await_job
    assert_equal "$outcome" 0
    assert_contains "$(cat job.err)" "No space left on device"
    assert_trace small/run incomplete
    assert_contains "$(cat small/run/SUMMARY)" "the .trace files are left out: the disk lacks about"
    mount -o remount,size=64m small
    lanltrace finish small/run
    cp -r small/run run
}

@test "what a full disk cannot take waits in the spool" {
    in_cluster mpich scene_with_a_full_disk
    assert_trace run complete
    assert_written run 0:10
    assert_equal "$(looked_up run)" 20000
}

scene_with_a_full_spool() {
    mount -t tmpfs -o size=16k small "$TMPDIR"
    lanltrace --no-skew -o run -- "$app" look:20000 write:10
}

@test "a full spool loses nothing while the aggregator works" {
    in_cluster mpich scene_with_a_full_spool
    assert_trace run complete
    assert_written run 0:10
    assert_equal "$(looked_up run)" 20000
}

scene_with_no_room_anywhere() {
    mkdir shared
    on h2 "mount -t tmpfs nothing shared; mount -t tmpfs -o size=16k small $TMPDIR"
    close_gate gate
    start lanltrace --no-skew --filter access -o shared/run "${launch[@]}" "$app" \
        1=look:20000 await:gate
    wait_until are_waiting 3 gate
    on h2 'umount shared'
    open_gate gate
    await_job
    assert_equal "$outcome" 0
}

@test "with no room anywhere the job runs on, and the gap is counted exactly" {
    in_cluster mpich scene_with_no_room_anywhere
    assert_trace shared/run incomplete
    [ "$(lost_calls shared/run)" -gt 0 ]
    assert_equal "$(($(looked_up shared/run) + $(lost_calls shared/run)))" 20000
}
