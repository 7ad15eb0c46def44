#!/usr/bin/env bats
# docs/first-walk.md, step by step. What is checked must be both in the output and on the page.
load ../support/helpers
load ../support/stacks

PAGE=$(<"$ROOT/docs/first-walk.md")
SOURCE=$ROOT/packaging/example/walk.c

teardown() {
    end_job
}

build_with() {
    MPI=$1
    cp "$SOURCE" .
    "mpicc.$MPI" -g -o walk walk.c
}

trace() {
    timeout -k 5 60 lanltrace -o "$1" "mpirun.$MPI" -n 4 ./walk "$1"
}

as_on_any_machine() {
    sed -E "s|$PWD|/tmp/walk|g; s/pid [0-9]+ on [^ )]+/pid N on HOST/"
}

# shows TEXT PART
shows() {
    assert_contains "$(as_on_any_machine <<<"$1")" "$2" &&
        assert_contains "$(as_on_any_machine <<<"$PAGE")" "$2"
}

findings() {
    lanltrace report "$1" --format json | jq -c '[.findings[].kind]'
}

finds_the_fault_and_then_none() {
    trace slow
    shows "$(<slow/SUMMARY)" "trace:         complete"
    shows "$(grep -h ', 64, 256)' slow/*.trace)" '</tmp/walk/cells.dat>, ""..., 64, 256) = 64 <'
    assert_equal "$(findings slow)" '["small-requests","misaligned-requests"]'
    run -0 lanltrace report slow --format json
    shows "$(jq -r '.findings[0].evidence' <<<"$output")" \
        "65,536 of 65,536 reads and writes (100%) move less than 1 MiB, on average 64 bytes."
    shows "$(jq -r '.findings[0].site' <<<"$output")" "/tmp/walk/walk.c:22"
    run -0 lanltrace report slow
    shows "$output" "N-1 strided; stride 192 bytes; each rank starts a piece every 256 bytes"

    trace fixed
    run -0 lanltrace report fixed
    shows "$output" $'FINDINGS\n  None.'
    shows "$output" "write         4  4.0 MiB"
}

is_deadlocked() {
    [[ $(lanltrace queues hang 2>&1) == *"deadlock: rank"*"[2-3] (2 processes)" ]]
}

finds_the_hang() {
    start_job lanltrace -o hang --count-calls 'MPI_.*' "mpirun.$MPI" -n 4 ./walk hang
    wait_until is_deadlocked
    shows "$(lanltrace stacks hang)" "[0-3] (4 processes)
  [1] (1 process)  <== odd one out: pid N on HOST
    main at walk.c:65
    receive_halo at walk.c:43
    MPI_Recv
  [0,2-3] (3 processes)
    main at walk.c:68
    MPI_Barrier"
    shows "$(lanltrace queues hang)" "deadlock: rank 0 -> rank 1 -> rank 0
  rank 0 waits for its collective on MPI_COMM_WORLD: MPI_Barrier at /tmp/walk/walk.c:68
  rank 1 waits for its receive from rank 0, tag 7, 8 bytes, on MPI_COMM_WORLD: MPI_Recv at /tmp/walk/walk.c:43"
    lanltrace kill hang
    wait_until grep -qx 'lanltrace: the run is in hang' job.out
}

explains_the_crash() {
    ulimit -c 0
    run ! trace crash
    for text in "$output" "$(<crash/crash.txt)"; do
        shows "$text" "rank 2 (pid N on HOST) got SIGSEGV (Segmentation fault) at address 0x0"
        shows "$text" $'  main@walk.c:67\n  clear_halo@walk.c:48\nall ranks:'
    done
    grep -qx 'trace: *complete' crash/SUMMARY
}

@test "the walk under Open MPI" {
    build_with openmpi
    finds_the_fault_and_then_none
    finds_the_hang
    explains_the_crash
}

@test "the walk under MPICH" {
    build_with mpich
    finds_the_fault_and_then_none
    finds_the_hang
    explains_the_crash
}

@test "the page quotes the program as it is" {
    quoted=$(sed -n '/^...c$/,/^...$/p' <<<"$PAGE" | sed '1d; $d')
    assert_contains "$quoted" "if (at_once)"
    assert_contains "$(<"$SOURCE")" "$quoted"
    assert_equal "$(sed -n 48p "$SOURCE")" "    halo[0] = 0;"
}
