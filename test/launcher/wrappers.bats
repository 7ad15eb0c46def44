#!/usr/bin/env bats
# Tracing without the word lanltrace: `module load mpitrace`, and MPICH-1's hook.
# shellcheck disable=SC2016 # for the job scripts' shells
load ../support/helpers
load ../support/faults

SYSTEMS=$BUILT/module-systems/usr

setup_file() {
    export TREE=$BATS_FILE_TMPDIR/moved
    make -s -C "$ROOT" BUILD="$BUILT" -o all install PREFIX="$BATS_FILE_TMPDIR/installed"
    mv "$BATS_FILE_TMPDIR/installed" "$TREE"
}

# job_script SYSTEM COMMANDS: in a shell that has `module`, and nothing of ours on PATH.
job_script() {
    local command
    command="tclsh $SYSTEMS/lib/$(uname -m)-linux-gnu/modulecmd.tcl"
    [ "$1" = modules ] || command=$SYSTEMS/share/lmod/lmod/libexec/lmod
    mkdir -p mpi
    ln -sf "$(command -v mpirun.mpich)" mpi/mpirun
    ln -sf "$(command -v mpiexec.mpich)" mpi/mpiexec
    ln -sf "$(command -v hydra_pmi_proxy)" mpi
    PATH=$PWD/mpi:/usr/bin:/bin MODULEPATH=$TREE/share/modulefiles APP=$WORKLOADS/mpi/staged_job.mpich \
        timeout 100 bash -ec "module() { eval \"\$($command bash \"\$@\")\"; }; $2"
}

check_module() {
    LANLTRACE_OUTPUT=run LANLTRACE_PATH='/data\.' job_script "$1" '
        module load mpitrace
        mpirun -n 2 "$APP" write:3
        LANLTRACE_NO_SKEW=yes mpiexec -n 1 "$APP" write:4
        lanltrace report run >report
        module unload mpitrace
        mpirun -n 1 "$APP" write:5'
    assert_equal "$(echo run*)" "run run-2"
    assert_written run 0:3 1:3
    assert_written run-2 0:4
    assert_equal "$(grep -c 'Entered barrier' run/timing run-2/timing)" $'run/timing:4\nrun-2/timing:0'
    assert_equal "$(events run '.path | ltrimstr($here)' | sort -u | xargs)" "/data.0 /data.1"
}

@test "Environment Modules" { check_module modules; }
@test "Lmod" { check_module lmod; }

@test "a wrapper never calls itself, and nothing is traced twice" {
    ln -s "$TREE/libexec/lanltrace" again
    LANLTRACE_NO_SKEW=1 LANLTRACE_OUTPUT=wrapped job_script modules '
        module load mpitrace
        PATH=$PWD/again:$PATH
        mpirun --version | grep -q HYDRA
        lanltrace --no-skew -o asked mpirun -n 1 "$APP" write:1
        mpirun -n 1 lanltrace-tracer -o placed -- "$APP" write:2
        lanltrace -o outer -- mpirun -n 1 "$APP" write:3'
    [ ! -e wrapped ]
    assert_written asked 0:1
    assert_written placed 0:2
    assert_written outer 0:3
}

@test "a wrapper keeps the job's status, and names a bad variable or a missing launcher" {
    LANLTRACE_NO_SKEW=1 run -9 job_script modules 'module load mpitrace; mpirun -n 1 sh -c "exit 9"'
    LANLTRACE_ENGINE=fast run -2 job_script modules 'module load mpitrace; mpirun -n 1 true'
    assert_contains "$output" 'LANLTRACE_ENGINE: --engine takes auto or ptrace, not "fast"'
    run -127 env PATH="$TREE/libexec/lanltrace:$PWD" mpirun -n 1 /bin/true
    assert_contains "$output" "cannot run the real mpirun"
}

@test "a name that another run takes just after it looked free is passed over" {
    lanltrace -o run -- /bin/true
    # strace makes the first look at that name find nothing.
    LANLTRACE_NO_SKEW=1 LANLTRACE_OUTPUT=run job_script modules '
        module load mpitrace
        strace -o looks -P run -e inject=%%stat:error=ENOENT:when=1 mpirun -n 1 "$APP" write:1'
    assert_equal "$(grep -c INJECTED looks)" 1
    assert_written run-2 0:1
}

# hooked NAME ARGUMENT...: as after copying the hook into MPICH-1's bin.
hooked() {
    mkdir -p bin
    cp "$ROOT"/test/support/mpich1/{mpirun,rsh} "$TREE/share/lanltrace/mpirun_dbg.$1" bin
    PATH=$TREE/bin:/usr/bin:/bin P4_RSHCOMMAND=$PWD/bin/rsh LANLTRACE_NO_SKEW=1 LANLTRACE_OUTPUT=$1 \
        timeout 100 bin/mpirun "-dbg=$1" -np 3 "${@:2}"
}

@test "MPICH-1's hook traces every rank, with the arguments as they were given" {
    run -1 hooked lanltrace "$ROOT/test/support/mpich1/app" x 'a b'
    assert_trace lanltrace complete
    grep -qx 'ranks: *3' lanltrace/SUMMARY
    grep -qx 'exit status: *0' lanltrace/SUMMARY
    assert_equal "$(cat rank.0)" "x|a b"
    assert_equal "$(events lanltrace 'select(.op == "write") | "\(.rank) \(.path | ltrimstr($here))"' | sort | xargs)" \
        "0 /rank.0 1 /rank.1 2 /rank.2"
    assert_equal "$(sort -u rsh.tracers)" 0
}

@test "under the name ltrace it adds MPI calls" {
    run -1 hooked ltrace "$ROOT/test/support/mpich1/app"
    grep -qx 'calls: *MPI_\.\*' ltrace/SUMMARY
    assert_equal "$(grep -c -- --calls= rsh.commands)" 2
}
