#!/usr/bin/env bats
# Jobs that crash or abort, and jobs that only seem to.
# shellcheck disable=SC2154 # bats sets stderr
load ../support/helpers

FAILING=$BUILT/test/workloads/crashes/failing

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    ulimit -Sc 0
}

line() {
    marked_line workloads/crashes/failing.c "$1"
}

# crash MPI WAY...: four ranks, which must end as they do untraced. Leaves what they say in `said`.
crash() {
    local job=("mpirun.$1" -n "${RANKS:-4}" "$FAILING.$1" "${@:2}") untraced=0 traced=0
    rm -rf run
    (ulimit -c 0 && timeout 100 "${job[@]}") >/dev/null 2>&1 || untraced=$?
    timeout 100 lanltrace --no-skew --no-text -o run ${OPTION:+"$OPTION"} "${job[@]}" >said 2>&1 || traced=$?
    # Hydra joins the statuses of the ranks that it kills to the first one's, as timing has it.
    [ "$1" = mpich ] && [[ $2 != mpi_* ]] && untraced=$((untraced > 0)) traced=$((traced > 0))
    assert_equal "$traced" "$untraced"
    grep -qx 'trace: *complete' run/SUMMARY
}

cause() {
    sed -En '1s/ \(pid [0-9]+ on [^)]*\)//p' run/crash.txt
}

# From main on, as far as the program goes.
walkback() {
    sed '/^all ranks/,$d' run/crash.txt | grep -F '@failing.c' | xargs
}

# check_way WAY CAUSE
check_way() {
    local mpi
    for mpi in openmpi mpich; do
        crash "$mpi" "$1"
        assert_equal "$(cause)" "rank 1 $2"
        assert_equal "$(walkback)" "main@$(line fail) fail@$(line way) $1@$(line "$1")"
        grep -qF "$2" said
        grep -qx "  $1@$(line "$1")" said
        assert_equal "$(sed -n '/^  \[2\]/,/MPI_Barrier/p' run/crash.txt | sed 's/  <==.*//' | grep -v 'blocked in')" "  [2] (1 process)
    main at $(line receive)
    MPI_Recv
  [0,3] (2 processes)
    main at $(line barrier)
    MPI_Barrier"
    done
}

@test "SIGSEGV, which both MPIs catch and raise again" {
    check_way segv "got SIGSEGV (Segmentation fault) at address 0x10"
    grep -qF 'label="segv"' run/atpMergedBT.dot
    grep -qF "label=\"segv@$(line segv)\"" run/atpMergedBT_line.dot
    grep -qF 'label="2:[0,3]"' run/atpMergedBT.dot
    dot -Tsvg run/atpMergedBT.dot run/atpMergedBT_line.dot >/dev/null
    grep -qx 'lanltrace: no core of \[0-2\]: the core limit is 0 (ulimit -c)' said
}

@test "abort" { check_way c_abort "got SIGABRT (Aborted)"; }
@test "MPI_Abort" { check_way mpi_abort "called MPI_Abort" && grep -q '^  MPI_Abort' said; }
@test "a fatal MPI error" { check_way mpi_error "hit a fatal MPI error in MPI_Send"; }

@test "a stack overflow gives a short walkback" {
    for mpi in openmpi mpich; do
        crash "$mpi" overflow
        assert_equal "$(cause)" "rank 1 got SIGSEGV (Segmentation fault) from a stack overflow"
        assert_contains "$(walkback)" "main@$(line fail) fail@$(line way) overflow@$(line overflow) descend@"
        [ "$(wc -l <run/crash.txt)" -lt 40 ]
    done
}

@test "the thread that fails is the one that is shown" {
    for way in segv mpi_abort; do
        for mpi in openmpi mpich; do
            crash "$mpi" "thread_$way"
            assert_equal "$(walkback)" "run_in_thread@$(line run_in_thread) $way@$(line "$way")"
        done
    done
}

@test "nearly all ranks abort at once" {
    for mpi in openmpi mpich; do
        RANKS=12 crash "$mpi" mpi_abort all
        assert_equal "$(cause | cut -d ' ' -f 3-)" "called MPI_Abort"
        grep -qF 'label="11:[1-11]"' run/atpMergedBT.dot
        assert_equal "$(grep -c 'lanltrace: rank .* called MPI_Abort' said)" 1
    done
}

@test "cores of the failing rank and of each distinct stack open in gdb, up to the cap" {
    ulimit -Sc hard
    [ "$(ulimit -c)" = unlimited ] || skip "the hard limit on cores is too low"
    crash mpich segv
    assert_equal "$(printf '%s\n' run/core.atp.* | cut -d . -f 4 | xargs)" "0 1 2"
    assert_equal "$(gdb -batch -ex 'p answer' -ex 'p heap_text' "$FAILING.mpich" run/core.atp.*.1.* 2>&1 |
        sed -En 's/ at .*\// at /; s/^#0 +(0x[0-9a-f]+ in )?//p; s/^\$[12] = (0x[0-9a-f]+ )?//p; /^Program term/p')" \
        "Program terminated with signal SIGSEGV, Segmentation fault.
segv () at $(line segv)
42
\"the heap of rank 1\""
    gdb -batch -ex bt "$FAILING.mpich" run/core.atp.*.2.* 2>&1 | grep -q "in main .*$(line receive)"
    OPTION='--calls=MPI_.*' crash mpich segv
    gdb -batch -ex bt "$FAILING.mpich" run/core.atp.*.2.* 2>&1 | grep -q "in main .*$(line receive)"
    OPTION=--max-cores=1 crash openmpi mpi_abort
    assert_equal "$(printf '%s\n' run/core.atp.* | cut -d . -f 4)" 1
}

@test "one program alone, in the plain mode too, and behind a handler that exits" {
    local way
    way=$(on_cpu divide segv) # aarch64 lets a program divide by zero
    for engine in auto ptrace; do
        run "-$(on_cpu 136 139)" lanltrace --engine "$engine" --uncaptured off -o "$engine" -- "$FAILING.mpich" "$way"
        assert_contains "$output" "  $way@$(line "$way")"
    done
    run -3 lanltrace -o run -- "$FAILING.mpich" segv_then_exit
    assert_equal "$(cause)" "rank 0 got SIGSEGV (Segmentation fault) at address 0x10"
}

@test "handled faults, a helper's crash, SIGTERM and SIGINT are no crashes" {
    for case in handled:0 handled_then_exit:5 helper_segv:0 terminate:143 interrupt:130; do
        run "-${case#*:}" timeout --foreground 60 lanltrace -o "$case" -- "$FAILING.mpich" "${case%:*}"
        assert_equal "$(find "$case" -name 'crash*' -o -name 'atp*')" ""
    done
    run -134 lanltrace -o run -- "$FAILING.mpich" handled_then_abort
    assert_equal "$(cause)" "rank 0 got SIGABRT (Aborted)"
}

@test "--no-crash-stacks" {
    OPTION=--no-crash-stacks crash openmpi segv
    assert_equal "$(find run -name 'crash*' -o -name 'atp*')" ""
}

both_ranks_answer() {
    lanltrace ps run >ranks && [ "$(grep -cE '^ *[01] ' ranks)" = 2 ]
}

@test "the hold has a time limit, and names a rank whose tracer does not answer" {
    # shellcheck disable=SC2016 # for the ranks' shells
    timeout 60 lanltrace --no-skew --crash-timeout 2 -o run mpirun.openmpi \
        -n 1 sh -c 'until [ -e frozen ]; do sleep 0.1; done; kill -ABRT $$' : -n 1 sleep 50 3>&- &
    local launcher=$! status=0 rank tracer
    wait_until both_ranks_answer
    rank=$(awk '$1 == 1 { print $3 }' ranks)
    tracer=$(sed -n 's/^TracerPid:.//p' "/proc/$rank/status")
    kill -STOP "$tracer"
    touch frozen
    wait_until test -e run/crash.txt
    kill -CONT "$tracer"
    wait "$launcher" || status=$?
    assert_equal "$status" 134
    grep -qx '\[1\] (1 process): did not answer' run/crash.txt
}
