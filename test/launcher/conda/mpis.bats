#!/usr/bin/env bats
# The main uses, under Open MPI 5 and a current MPICH.
# shellcheck disable=SC2016 # jq's variables
load ../../support/helpers
load ../../support/stacks
load ../../support/worlds

export OMPI_CC=gcc MPICH_CC=gcc OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_btl=self,sm PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe

teardown() {
    end_job
}

# use MPI SOURCE [COMPILER]: builds ./app.
use() {
    ulimit -c 0
    export XDG_CACHE_HOME=$BATS_FILE_TMPDIR PATH=$BUILT/conda/$1/bin:$PATH LD_RUN_PATH=$BUILT/conda/$1/lib
    "${3:-mpicc}" -D_GNU_SOURCE -I"$ROOT" -g -pthread -o app "$ROOT/test/workloads/$2"
}

traces() {
    use "$1" calls/messages.c "${2:-}"
    timeout 100 lanltrace --calls 'MPI_.*' -o run mpiexec -n 1 ./app : -n 1 ./app
    grep -qx 'trace: *complete' run/SUMMARY
    assert_equal "$(grep -c 'Entered barrier' run/timing)" 4
    assert_equal "$(events run 'select(.op == "write" and .path == $here + "/data") | "\(.bytes) \(.within)"' | uniq -c | xargs)" \
        "10 4096 MPI_File_write_at"
    assert_equal "$(events run 'select(.call == "MPI_Recv") | "\(.bytes) \(.peer) \(.tag)"' | uniq -c | xargs)" "1000 24 0 7"
    lanltrace calls run --format ssv >sites
    assert_equal "$(grep -vc '/messages\.c:' sites)" 0
}

holds_failures() {
    use "$1" crashes/failing.c
    for case in "segv:got SIGSEGV" "mpi_abort:called MPI_Abort" "mpi_error:hit a fatal MPI error"; do
        run ! timeout 100 lanltrace --no-skew -o "${case%:*}" mpiexec -n 4 ./app "${case%:*}"
        assert_contains "$(head -1 "${case%:*}/crash.txt")" "${case#*:}"
        grep -qF 'label="2:[0,3]"' "${case%:*}/atpMergedBT.dot"
    done
}

is_deadlocked() {
    lanltrace queues run | grep -x 'deadlock: rank 0 -> rank 1 -> rank 2 -> rank 0'
}

shows_hangs() {
    use "$1" calls/stuck.c
    start_job lanltrace --no-skew --count-calls 'MPI_.*' -o run mpiexec -n 4 ./app ring
    wait_until is_deadlocked
    end_job
    start_job mpiexec -n 4 ./app ring
    await_text "ring at $(marked_line workloads/calls/stuck.c ring)"
}

decodes_sessions() {
    use "$1" calls/sessions.c "${2:-}"
    timeout 100 lanltrace --no-skew --calls 'MPI_.*' -o run mpiexec -n 2 ./app
    assert_equal "$(events run 'select(.tag) | "\(.call) \(.peer) \(.tag) \(.bytes)"' | sort)" $'MPI_Recv 0 9 12\nMPI_Send 1 9 12'
}

@test "Open MPI 5: I/O, MPI calls and both probes" { traces openmpi; }
@test "Open MPI 5: crashes and aborts" { holds_failures openmpi; }
@test "Open MPI 5: queues, and the stacks of an untraced job" { shows_hangs openmpi; }
@test "MPICH: I/O, MPI calls and both probes" { traces mpich; }
@test "MPICH: crashes and aborts" { holds_failures mpich; }
@test "MPICH: queues, and the stacks of an untraced job" { shows_hangs mpich; }
@test "Open MPI 5: sessions" { decodes_sessions openmpi; }
@test "MPICH: sessions" { decodes_sessions mpich; }
@test "the standard ABI: I/O, MPI calls and both probes" { traces mpich mpicc_abi; }
@test "the standard ABI: sessions" { decodes_sessions mpich mpicc_abi; }

@test "Open MPI 5: spawned workers" {
    use openmpi mpi/spawner.c
    OMPI_MCA_btl=self,sm,tcp OMPI_MCA_btl_tcp_if_include=lo timeout 100 lanltrace --no-skew -o run mpiexec -n 1 ./app
    assert_spawn_is_traced run
}

@test "MPICH: the stacks of an untraced job's workers" {
    use mpich mpi/spawner.c
    start_job mpiexec -n 1 ./app hang
    await_text "[1:0-1] (2 processes)"
}

@test "MPICH: spawned workers are said to be missed, and the remedy works" {
    use mpich mpi/spawner.c
    timeout 100 lanltrace --no-skew -o missed mpiexec -n 1 ./app
    grep 'rank 0: the workers of 1 of 1 calls of MPI_Comm_spawn were not traced' missed/SUMMARY
    timeout 100 lanltrace -o run -- mpiexec -n 1 ./app
    assert_equal "$(writers run)" $'1:0 parents 0 1\n2:0 workers 0 2\n2:1 workers 2 2'
    assert_equal "$(summary_of run trace)" "trace: complete"
}
