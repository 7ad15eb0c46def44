#!/usr/bin/env bats
# Jobs under the real Slurm of hosts/slurm, which kills whatever a step leaves behind.
# shellcheck disable=SC2154 # faults.bash sets variables
load ../support/helpers
load ../support/faults

export OMPI_MCA_btl=self,vader,tcp

slurm_is_up() {
    [ -e "$BATS_FILE_TMPDIR/slurm.up" ]
}

# One Slurm serves all tests. in_slurm enters its namespaces through the sleeping process.
setup_file() {
    # shellcheck disable=SC2016 # for the inner shell
    setsid "$ROOT/test/support/hosts/slurm" sh -c 'echo "$SLURM_CONF" >"$0.conf"; : >"$0.up"; read -r _ <"$0.end"' \
        "$BATS_FILE_TMPDIR/slurm" </dev/null >&2 3>&- &
    mkfifo "$BATS_FILE_TMPDIR/slurm.end"
    wait_until slurm_is_up
    SLURM_OWNER=$!
    SLURM_INIT=$(pgrep -P "$(pgrep -P $!)")
    export SLURM_OWNER SLURM_INIT
    cat >"$BATS_FILE_TMPDIR/in_slurm" <<END
#!/bin/sh
SLURM_CONF='$(cat "$BATS_FILE_TMPDIR/slurm.conf")' exec nsenter --target $SLURM_INIT \\
    --net --uts --mount --ipc --pid --wd="\$PWD" timeout --foreground -k 5 100 "\$@"
END
    chmod +x "$BATS_FILE_TMPDIR/in_slurm"
    PATH=$BATS_FILE_TMPDIR:$PATH
    start_limited_job
}

# Slurm looks at time limits only twice a minute, so the last test's job waits during the others.
start_limited_job() {
    mkdir "$BATS_FILE_TMPDIR/limited"
    cd "$BATS_FILE_TMPDIR/limited" || return
    close_gate gate
    submit limited
    in_slurm scontrol update "job=$(job_number limited)" endtime=now+2
}

teardown_file() {
    open_gate gate
    echo | timeout 5 tee "$BATS_FILE_TMPDIR/slurm.end"
    wait_until has_ended "$SLURM_OWNER"
}

hosts_of() {
    events "$1" '"\(.rank):\(.host)"' | sort -u | xargs
}

assert_probed() {
    assert_equal "$(grep -c 'Entered barrier' "$1/timing")" $((2 * $2))
}

# start_at_gate COMMAND...: a job of four ranks, which have written 100 times when this returns.
start_at_gate() {
    use_mpi mpich
    close_gate gate
    start in_slurm "$@" "$app" write:100 await:gate
    wait_until are_waiting 4 gate
}

# submit NAME: the same as a batch job.
submit() {
    use_mpi mpich
    in_slurm sbatch -J "$1" --time 10 -N 2 -n 4 \
        --wrap "lanltrace --no-skew -o run srun $app write:100 await:gate"
    wait_until are_waiting 4 gate
}

job_number() {
    in_slurm squeue --noheader --format %i --name "$1"
}

has_left_queue() {
    [ -z "$(job_number "$1")" ]
}

assert_all_stopped_at_gate() {
    assert_trace run complete
    assert_written run {0..3}:100
    assert_equal "$(unfinished run)" "0 1 2 3"
}

@test "srun --mpi=pmix: Open MPI on two hosts, with both clock probes" {
    use_mpi openmpi
    in_slurm lanltrace -o run srun --mpi=pmix -N 2 --ntasks-per-node 2 "$app" init write:100 finalize
    assert_trace run complete
    assert_written run {0..3}:100
    assert_equal "$(hosts_of run)" "0:localhost 1:localhost 2:second 3:second"
    assert_probed run 4
}

@test "srun --mpi=pmi2: MPICH, whose compiler builds the probe although mpicc is Open MPI's" {
    use_mpi mpich
    in_slurm lanltrace -o run srun --mpi=pmi2 -n 3 "$app" init write:100 finalize
    assert_trace run complete
    assert_written run {0..2}:100
    assert_probed run 3
}

@test "a probe that fails after a wait in the queue is quoted, and not the wait" {
    write_script broken 'exit 3'
    write_script mpicc "cp '$PWD/broken' \"\$2\""
    XDG_CACHE_HOME=$PWD/cache PATH=$PWD:$PATH \
        run -0 in_slurm lanltrace -o run srun --begin=now+2 -w first -n 1 true
    assert_contains "$(head -n 1 run/records/probe.log)" "queued and waiting"
    assert_contains "$output" "status 3: srun: error: first: task 0: Exited with exit code 3"
}

@test "the size is the step's under srun -E, whatever an outer launcher has left" {
    PMI_RANK=0 PMI_SIZE=1 in_slurm salloc -n 4 lanltrace --no-skew -o run srun -E -n 2 true
    assert_trace run complete
    assert_equal "$(events run .rank | sort -u | xargs)" "0 1"
}

@test "srun inside a traced script makes the run incomplete" {
    in_slurm lanltrace -o run -- sh -c 'srun -n 2 true'
    grep 'srun ran inside the job' run/SUMMARY
}

@test "srun --multi-prog, with its %t and %o" {
    use_mpi mpich
    printf '%s\r\n' '# ocean, then air' "0 $app write:7" "1-3 $app write:%t%o" >programs
    in_slurm lanltrace --no-skew -o run srun -N 2 -n 4 --multi-prog programs
    assert_trace run complete
    assert_written run 0:7 1:10 2:21 3:32
}

@test "tracers placed by hand finish the run before Slurm kills what is left" {
    use_mpi mpich
    in_slurm srun -N 2 -n 4 lanltrace-tracer -o run -- "$app" write:100
    assert_trace run complete
    assert_written run {0..3}:100
}

@test "mpirun in an allocation, where every rank inherits SLURM_PROCID=0" {
    for mpi in openmpi mpich; do
        use_mpi "$mpi"
        in_slurm salloc -N 2 --ntasks-per-node 2 lanltrace --no-skew -o "$mpi" "$mpirun" "$app" write:100
        assert_trace "$mpi" complete
        assert_written "$mpi" {0..3}:100
        assert_equal "$(hosts_of "$mpi")" "0:localhost 1:localhost 2:second 3:second"
    done
}

@test "the wrappers trace srun, and not the srun by which mpirun starts its daemons" {
    use_mpi mpich
    mkdir wrappers
    ln -s "$BUILT/bin/lanltrace" wrappers/srun
    ln -s "$BUILT/bin/lanltrace" wrappers/mpiexec.mpich
    printf '%s\n' "srun $app write:1" "$mpirun $app write:2" "mpiexec.mpich $app write:3" >script
    PATH=$PWD/wrappers:$PATH LANLTRACE_OUTPUT=run LANLTRACE_NO_SKEW=1 in_slurm salloc -N 2 -n 2 sh -e script
    assert_equal "$(echo run*)" "run run-2"
    assert_written run 0:1 1:1
    assert_written run-2 0:3 1:3
}

assert_ended_by_term() {
    assert_equal "$(sed -n 's/^ended by: *//p' run/SUMMARY)" 'SIGTERM from outside'
    assert_contains "$(<run/ending.txt)" '[0-3] (4 processes)'
}

@test "scancel" {
    start_at_gate lanltrace --no-skew -o run srun -J doomed -N 2 -n 4
    in_slurm scancel --name doomed
    await_job
    assert_equal "$outcome" 143
    assert_all_stopped_at_gate
    assert_ended_by_term
}

@test "scancel of a batch job, which kills lanltrace too, and then lanltrace finish" {
    close_gate gate
    submit doomed
    in_slurm scancel --name doomed
    wait_until has_left_queue doomed
    lanltrace finish run
    assert_all_stopped_at_gate
    assert_ended_by_term
}

@test "SIGTERM, after which srun has the tracers killed with their ranks" {
    # shellcheck disable=SC2016 # for the inner shell
    start_at_gate sh -c 'echo $$ >pid; exec "$@"' sh lanltrace --no-skew -o run srun -N 2 -n 4
    in_slurm kill -TERM "$(cat pid)"
    await_job
    assert_equal "$outcome" 137
    assert_all_stopped_at_gate
}

@test "ranks that write until that SIGKILL lose no write" {
    use_mpi mpich
    # shellcheck disable=SC2016 # for the inner shell
    start in_slurm sh -c 'echo $$ >pid; exec "$@"' sh lanltrace --no-skew --no-text -o run \
        srun -N 2 -n 2 "$app" write:100 trickle
    wait_until test -s data.0 -a -s data.1 -a -s run/contact
    in_slurm kill -TERM "$(cat pid)"
    await_job
    assert_trace run complete
    for rank in 0 1; do
        # The last write may have been made, and not yet have returned.
        read -r finished begun < <(lanltrace export run | jq -rs "map(select(.rank == $rank
            and .call == \"pwrite64\")) | \"\(map(select(.ret == 1)) | length) \(length)\"")
        size=$(stat -c %s "data.$rank")
        ((finished <= size && size <= begun && begun <= finished + 1))
    done
}

@test "a SIGKILL without warning leaves the run marked incomplete, with all but its last moment" {
    start_at_gate lanltrace --no-skew -o run srun -J doomed -N 2 -n 4
    wait_until has_written run {0..3}:100
    in_slurm scancel --signal KILL "$(job_number doomed).0"
    await_job
    assert_equal "$outcome" 137
    assert_trace run incomplete
    assert_written run {0..3}:100
}

@test "the time limit of a batch job" {
    cd "$BATS_FILE_TMPDIR/limited"
    wait_until has_left_queue limited || wait_until has_left_queue limited
    grep 'DUE TO TIME LIMIT' slurm-*.out
    lanltrace finish run
    assert_all_stopped_at_gate
}
