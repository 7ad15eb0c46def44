#!/usr/bin/env bats
# `lanltrace queues` on jobs that are stuck in known ways.
load ../support/helpers
load ../support/stacks

STUCK=$BUILT/test/workloads/calls/stuck

teardown() {
    end_job
}

# start_stuck MPI SCENARIO [OPTION...]
start_stuck() {
    end_job
    rm -rf run
    [ $# -gt 2 ] || set -- "$@" --count-calls 'MPI_.*'
    start_job lanltrace --no-skew -o run "${@:3}" "mpirun.$1" -n 4 "$STUCK.$1" "$2"
    wait_until test -e run/contact
}

# Without what differs from run to run. LINES is a sed script that leaves out more.
queues() {
    lanltrace queues run | sed -E 's| /[^ ]*/| |; s/ for [.0-9]+ [mu]?s$//; s/comm-[0-9a-f]{8}/NEW/' | sed -E "$1"
}

shows_queues() {
    [ "$(queues "$1")" = "$2" ]
}

# check_both SCENARIO LINES EXPECTED
check_both() {
    local mpi
    for mpi in openmpi mpich; do
        start_stuck "$mpi" "$1"
        wait_until shows_queues "$2" "$3" || assert_equal "$(queues "$2")" "$3"
    done
}

line() {
    marked_line workloads/calls/stuck.c "$1"
}

@test "a ring of receives, in world ranks" {
    receive() { echo "receive from rank $1, tag 5, 4 bytes, on NEW: MPI_Recv at $(line ring)"; }
    check_both ring '/MPI_Barrier/s/:[0-9]+//' "rank 0: in MPI_Recv at $(line ring)
  $(receive 1)
rank 1: in MPI_Recv at $(line ring)
  $(receive 2)
rank 2: in MPI_Recv at $(line ring)
  $(receive 0)
rank 3: in MPI_Barrier at stuck.c
  collective on MPI_COMM_WORLD: MPI_Barrier at stuck.c

collective: [3] (1 process) in MPI_Barrier at stuck.c on MPI_COMM_WORLD; not entered by [0-2] (3 processes)
deadlock: rank 0 -> rank 1 -> rank 2 -> rank 0
  rank 0 waits for its $(receive 1)
  rank 1 waits for its $(receive 2)
  rank 2 waits for its $(receive 0)
held up by that: [3] (1 process)"
    report=$(lanltrace stacks run --full-report)
    assert_contains "$report" $'\ndeadlock: rank 0 -> rank 1 -> rank 2 -> rank 0\n'
    assert_contains "$report" "ring at $(line ring)"
    [[ $report != *lanltrace-calls* ]]
}

@test "large sends that meet head on" {
    check_both head_on '/^deadlock|^unmatched.*to rank 0/!d' \
        "unmatched send: from rank 1 to rank 0, tag 1, 1048576 bytes, on MPI_COMM_WORLD: MPI_Send at $(line head_on)
deadlock: rank 0 -> rank 1 -> rank 0
deadlock: rank 2 -> rank 3 -> rank 2"
}

@test "sends that have returned, with a tag that no receive has" {
    check_both wrong_tag '/Irecv|Waitall/s/ at .*//' "rank 0: not waiting in MPI
rank 1: in MPI_Waitall
  receive from rank 0, tag 3, 8 bytes, on MPI_COMM_WORLD: MPI_Irecv
  receive from any rank, tag 4, 8 bytes, on MPI_COMM_WORLD: MPI_Irecv
rank 2: not waiting in MPI
rank 3: not waiting in MPI

unmatched send: from rank 0 to rank 1, tag 2, 8 bytes, on MPI_COMM_WORLD: MPI_Send at $(line wrong_tag) (the last of 2)
no cycle of waits was found"
}

@test "a rank that is late for a collective is no deadlock" {
    check_both late '1,/^$/d' "collective: [0-1,3] (3 processes) in MPI_Barrier at $(line late) on MPI_COMM_WORLD; not entered by [2] (1 process)
no cycle of waits was found"
}

@test "a rank that skips a collective, and ranks that all wait for anybody" {
    check_both skipped '/^deadlock|^held/!d' $'deadlock: rank 0 -> rank 3 -> rank 0\nheld up by that: [1-2] (2 processes)'
    check_both anybody '/^deadlock/!d' "deadlock: rank 0 -> rank 1 -> rank 2 -> rank 3 -> rank 0"
}

@test "a broadcast whose ranks disagree on its root" {
    start_stuck mpich two_roots
    wait_until shows_queues '/^deadlock/!d' "deadlock: rank 0 -> rank 1 -> rank 0"
    assert_contains "$(queues '')" "on MPI_COMM_WORLD with root 1; not entered by [1-3] (3 processes)"
}

@test "a thread that could still send rules a deadlock out, and one that only joins does not" {
    check_both workers '/^deadlock|still/!d; s/ at .*;/;/' "rank 2: in MPI_Recv; it may still go on by itself
rank 3: in MPI_Recv; it may still go on by itself
deadlock: rank 0 -> rank 1 -> rank 0"
}

@test "a job that makes progress is never called deadlocked" {
    start_stuck openmpi busy
    wait_until shows_queues '/^rank 3: before/!d' ""
    for _ in {1..30}; do
        assert_equal "$(queues '$!d')" "no cycle of waits was found"
    done
}

@test "one selected function is enough, and --hang-timeout shows the queues too" {
    start_stuck mpich ring --calls MPI_Init --hang-timeout 1
    wait_until grep -rqsx --include 'hang-report.*' 'deadlock: rank 0 -> rank 1 -> rank 2 -> rank 0' run
}

@test "a job without MPI calls says what to run it with" {
    start_stuck mpich late --no-text
    wait_until lanltrace ps run
    run -1 lanltrace queues run
    assert_equal "$output" "lanltrace: the job's MPI calls are not traced; run it again with lanltrace --count-calls 'MPI_.*' (or --calls 'MPI_.*', which also logs them)"
}
