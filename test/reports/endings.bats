#!/usr/bin/env bats
# Why a job ended, under both MPIs.
# shellcheck disable=SC2154 # run sets stderr
load ../support/helpers
load ../support/stacks

ENDINGS=$WORKLOADS/mpi/endings

teardown() {
    end_job
}

line() {
    marked_line workloads/mpi/endings.c "$1"
}

# end_by MPI HOW [OPTION...]
end_by() {
    rm -rf run
    run --separate-stderr timeout 60 lanltrace --no-skew -o run "${@:3}" "mpirun.$1" -n 3 "$ENDINGS.$1" "$2"
}

ended_by() {
    sed -n 's/^ended by: *//p' run/SUMMARY
}

@test "a rank that gives up is named, with its line, its missing file and the others' stacks" {
    for mpi in openmpi mpich; do
        end_by $mpi missing
        assert_equal "$(ended_by)" 'rank 1, which exited with 3 before MPI_Finalize'
        assert_contains "$stderr" "in end_job at $(line missing)"
        assert_contains "$stderr" "openat of $PWD/mesh.in gave ENOENT"
        assert_contains "$(<run/ending.txt)" '"missing"'
        assert_contains "$(lanltrace stacks run)" '[0,2] (2 processes)'
    done
}

@test "status 0 before MPI_Finalize is an ending, and a clean job has none" {
    end_by mpich quiet
    assert_equal "$(ended_by)" 'rank 1, which exited with 0 before MPI_Finalize'
    assert_contains "$stderr" "in end_job at $(line quiet)"
    end_by mpich clean
    assert_equal "$status $(ended_by)" '0 '
    [ ! -e run/ending.txt ]
}

@test "the first rank to get SIGKILL is named, with its memory" {
    for mpi in openmpi mpich; do
        end_by $mpi killed
        assert_equal "$(ended_by | cut -d , -f 1-2)" 'rank 1, which was killed by SIGKILL'
        assert_contains "$stderr" 'its peak memory was '
    done
}

is_deadlocked() {
    lanltrace queues run | grep -q '^deadlock'
}

@test "SIGTERM keeps the stacks and the deadlock for the morning" {
    for mpi in openmpi mpich; do
        rm -rf run
        start_job lanltrace --no-skew -o run --count-calls 'MPI_.*' mpirun.$mpi -n 3 "$ENDINGS.$mpi" stuck
        wait_until is_deadlocked
        kill -TERM "$JOB"
        wait "$JOB" || true
        assert_equal "$(ended_by)" 'SIGTERM from outside'
        assert_contains "$(lanltrace stacks run)" "end_job at $(line stuck)"
        assert_contains "$(<run/ending.txt)" "main at $(line others)"
        is_deadlocked
    done
}

@test "ranks that lose their launcher to a second SIGTERM are not blamed" {
    start_job lanltrace --no-skew -o run --count-calls 'MPI_.*' mpirun.openmpi -n 3 "$ENDINGS.openmpi" stuck
    wait_until is_deadlocked
    kill -TERM "$JOB"
    sleep 0.05
    kill -TERM -- "-$JOB"
    wait "$JOB" || true
    assert_equal "$(ended_by)" 'SIGTERM from outside'
    assert_equal "$(grep -c 'called MPI_Abort' job.out)" 0
}

@test "--hang-action kill ends a deadlocked job, and says so" {
    end_by mpich stuck --hang-timeout 2 --hang-action kill
    [ "$status" -ne 0 ] && [ "$status" -ne 124 ]
    assert_equal "$(ended_by)" '--hang-action kill, after 2 s without progress'
    assert_contains "$(<run/ending.txt)" "end_job at $(line stuck)"
}
