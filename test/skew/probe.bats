#!/usr/bin/env bats
# The clock probe: building it, caching it, and surviving it.
load ../support/helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export XDG_CACHE_HOME="$PWD/my cache's place"
}

# Makes both MPIs' wrappers run this shell code as their compiler.
use_compiler() {
    write_script compiler "$1"
    export OMPI_CC=$PWD/compiler MPICH_CC=$PWD/compiler
}

# job RUN LAUNCHER OPTIONS...: two ranks, whose output and status must be as untraced.
job() {
    run -0 --separate-stderr timeout 120 lanltrace -o "$@" -n 2 echo ran
    assert_equal "$output" $'ran\nran'
}

barrier_lines() {
    grep -c ' barrier at ' "$1/timing"
}

command_in_message() {
    # shellcheck disable=SC2154 # set by bats
    sed -n '/by hand/ { n; s/^ *//p }' <<<"$stderr"
}

# Puts shell code in the place of the launcher's probe.
replace_probe() {
    use_compiler 'exit 1'
    job "seed-$1" "$1"
    local words
    eval "words=($(command_in_message))"
    write_script "${words[2]}" "$2"
}

# Its ranks ignore SIGTERM, and each leaves a process in another session.
replace_probe_by_hang() {
    replace_probe "$1" "trap '' TERM
        setsid sleep 600 </dev/null >/dev/null 2>&1 &
        printf '%s\n' \$! \$\$ >>'$PWD/pids'
        exec sleep 600"
}

hang_has_begun() {
    [ -f pids ] && [ "$(wc -l <pids)" = 4 ]
}

hang_is_gone() {
    ! ps -p "$(paste -sd, pids)"
}

@test "timing has both barriers in the old format, then the clock" {
    local mpi moment rank verb
    for mpi in openmpi mpich; do
        timeout 120 lanltrace -o "$mpi" "mpirun.$mpi" -n 2 true -size $'a "b"\n' : -n 1 true
        assert_equal "$(sed -E 's/\([0-9]+\)/(PID)/; s/at [0-9]{10}\.[0-9]{6}$/at TIME/' "$mpi/timing")" "$(
            for moment in before after; do
                printf '# Barrier %s %s\n' "$moment" 'true "-size" "a \"b\"\012"'
                for rank in 0 1 2; do
                    for verb in Entered Exited; do
                        echo "$rank: $(hostname) (PID) $verb barrier at TIME"
                    done
                done
            done
            echo "clock $(hostname) monotonic_offset_s=0.000000000 wall_offset_s=0.000000000" \
                "drift_ppm=0.000 error_s=0.000000000"
        )"
        assert_equal "$(find "$mpi/records" -name '*probe*')" ""
    done
}

@test "--no-skew builds nothing, and timing still has the clock" {
    job run --no-skew mpirun.mpich
    assert_equal "$(cut -d ' ' -f 1,2 run/timing)" "clock $(hostname)"
    [ ! -e "$XDG_CACHE_HOME" ]
}

@test "each MPI's probe is built once, whatever link names its launcher" {
    use_compiler "echo >>'$PWD/builds'; exec cc \"\$@\""
    mkdir links
    ln -s "$(command -v mpirun.mpich)" links/mpirun
    ln -s "$(command -v hydra_pmi_proxy)" links/
    write_script links/mpicc 'exit 1'
    local launcher count=0
    for launcher in mpirun.openmpi mpirun.mpich mpiexec.openmpi mpiexec.hydra links/mpirun; do
        job "run$((++count))" "$launcher"
        assert_equal "$(barrier_lines "run$count")" 8
    done
    assert_equal "$(wc -l <builds)" 2
}

@test "an MPI in its own tree uses its own mpicc, and again when that changes" {
    write_script mpi/bin/mpiexec 'exec mpiexec.mpich "$@"'
    write_script mpi/bin/mpicc "echo old >>'$PWD/builds'; exec mpicc.mpich \"\$@\""
    job first mpi/bin/mpiexec
    job second mpi/bin/mpiexec
    sed -i s/old/newer/ mpi/bin/mpicc
    job third mpi/bin/mpiexec
    assert_equal "$(cat builds)" $'old\nnewer'
    assert_equal "$(barrier_lines third)" 8
}

@test "jobs that start together share an empty cache" {
    local n pids=()
    for n in 1 2 3 4; do
        timeout 120 lanltrace -o "run$n" mpirun.mpich -n 1 true &
        pids+=($!)
    done
    for n in 1 2 3 4; do
        wait "${pids[n - 1]}"
        assert_equal "$(barrier_lines "run$n")" 4
    done
    assert_equal "$(ls "$XDG_CACHE_HOME"/lanltrace/*/)" $'clock-probe\nclock_probe.c'
}

@test "a cache that others can write to is not used" {
    mkdir -p "$XDG_CACHE_HOME/lanltrace" home
    chmod 777 "$XDG_CACHE_HOME/lanltrace"
    HOME=$PWD/home job run mpirun.mpich
    assert_equal "$(ls "$XDG_CACHE_HOME/lanltrace")" ""
    ls home/.cache/lanltrace/*/clock-probe
}

@test "after a failed build the job runs, and the command in the message mends it" {
    use_compiler 'echo no licence for this compiler >&2; exit 3'
    local mpi
    for mpi in openmpi mpich; do
        job "failed-$mpi" "mpirun.$mpi"
        assert_contains "$stderr" "mpicc.$mpi exited with status 3: no licence for this compiler"
        assert_equal "$(barrier_lines "failed-$mpi")" 0
        env -u OMPI_CC -u MPICH_CC sh -c "$(command_in_message)"
        job "mended-$mpi" "mpirun.$mpi"
        assert_equal "$(barrier_lines "mended-$mpi")" 8
    done
}

@test "a probe that fails is reported once, and the job runs" {
    local mpi
    for mpi in openmpi mpich; do
        replace_probe "mpirun.$mpi" 'echo no fabric here; exit 1'
        job "$mpi" "mpirun.$mpi"
        assert_equal "$(grep -c 'the clock probe .* failed' <<<"$stderr")" 1
        assert_contains "$(cat "$mpi/records/probe.log")" "no fabric here"
        assert_contains "$(command_in_message)" "mpicc.$mpi -o "
    done
}

@test "a profiler that is preloaded for the job does not see the probe" {
    local mpi
    for mpi in openmpi mpich; do
        LD_PRELOAD=$WORKLOADS/profiler.so timeout 120 lanltrace -o "$mpi" "mpirun.$mpi" -n 2 \
            "$WORKLOADS/mpi/staged_job.$mpi" init finalize
        assert_equal "$(barrier_lines "$mpi")" 8
        assert_equal "$(xargs <profiled)" "staged_job.$mpi staged_job.$mpi"
        rm profiled
    done
}

@test "a probe of the wrong MPI is not believed" {
    job seed mpirun.mpich
    cp "$XDG_CACHE_HOME"/lanltrace/*/clock-probe mpich-probe
    replace_probe mpirun.openmpi "exec '$PWD/mpich-probe' \"\$@\""
    job run mpirun.openmpi
    assert_contains "$stderr" "the clock probe before the job failed"
    assert_equal "$(barrier_lines run)" 0
}

@test "a probe that hangs is ended, with all that it started, and the job runs" {
    local mpi
    for mpi in openmpi mpich; do
        replace_probe_by_hang "mpirun.$mpi"
        LANLTRACE_PROBE_TIMEOUT=2 job "$mpi" "mpirun.$mpi"
        assert_contains "$stderr" "did not finish in 2 s"
        hang_is_gone
    done
}

@test "SIGTERM during the probe ends it, and the job does not start" {
    replace_probe_by_hang mpirun.openmpi
    lanltrace -o run mpirun.openmpi -n 2 touch started 3>&- &
    local pid=$! code=0
    wait_until hang_has_begun
    kill -TERM "$pid"
    wait "$pid" || code=$?
    assert_equal "$code" 143
    hang_is_gone
    [ ! -e started ]
}

@test "the probe does not outlive a killed lanltrace" {
    replace_probe_by_hang mpirun.openmpi
    lanltrace -o run mpirun.openmpi -n 2 true 3>&- &
    wait_until hang_has_begun
    kill -KILL $!
    wait_until hang_is_gone
}

@test "the probe leaves the job's input alone" {
    local mpi
    for mpi in openmpi mpich; do
        assert_equal "$(timeout 120 lanltrace -o "$mpi" "mpirun.$mpi" -n 1 head -n 1 <<<input)" input
    done
}

@test "results arrive whatever the output options, and the job's output files are kept" {
    timeout 120 lanltrace -o a mpirun.openmpi --tag-output --output-filename out -n 2 echo ran
    timeout 120 lanltrace -o b mpirun.mpich -l -outfile-pattern 'out.%r' -n 2 echo ran
    assert_equal "$(barrier_lines a) $(barrier_lines b)" "8 8"
    assert_equal "$(cat out/*/*/stdout out.? | grep -c ran)" 4
}

@test "a bad time limit is named, and the job runs" {
    LANLTRACE_PROBE_TIMEOUT=2m job run mpirun.mpich
    assert_contains "$stderr" 'LANLTRACE_PROBE_TIMEOUT is "2m"; it must be whole seconds'
}
