#!/usr/bin/env bats
# Jobs that go wrong: each ends as it would untraced, and keeps exactly the calls that it made.
# shellcheck disable=SC2154 # faults.bash sets mpirun, app, job and outcome
load ../support/helpers
load ../support/faults

# end_by HOW PREFIX...: three ranks write and wait, and then the job is ended.
end_by() {
    local how=$1 steps=(init write:100 await:gate)
    [[ $how == @(INT|TERM) ]] || steps=(init write:100 "1=await:trigger" "1=write:5" "1=$how" await:gate)
    close_gate gate
    [[ $how == @(INT|TERM) ]] || close_gate trigger
    start "${@:2}" "$mpirun" -n 3 "$app" "${steps[@]}"
    if [[ $how == @(INT|TERM) ]]; then
        wait_until are_waiting 3 gate
        # The terminal signals the whole group; a batch system may signal only its child.
        if [ "$how" = INT ]; then kill -INT -- "-$job"; else kill -TERM "$job"; fi
    else
        wait_until are_waiting 2 gate
        wait_until are_waiting 1 trigger
        open_gate trigger
    fi
    await_job
    open_gate gate
    rm -f gate trigger
}

ends_as_untraced() {
    end_by "$1"
    local untraced=$outcome
    end_by "$1" lanltrace --no-skew -o run
    if [[ $mpirun == *.mpich && $1 == @(INT|TERM) ]]; then
        # Untraced too, Hydra gives 0 on some runs and the signal's number on others.
        [ "$outcome" = 0 ] || assert_equal "$outcome" "$(kill -l "$1")"
    else
        assert_equal "$outcome" "$untraced"
    fi
    assert_trace run complete
    if [[ $1 == @(INT|TERM) ]]; then
        assert_written run 0:100 1:100 2:100
        assert_equal "$(unfinished run)" "0 1 2"
    else
        assert_written run 0:100 1:105 2:100
        assert_equal "$(unfinished run)" "0 2"
    fi
}

# start_and_wait STEP...: three traced ranks have 100 writes stored, and are at the gate.
start_and_wait() {
    close_gate gate
    start lanltrace --no-skew -o run "$mpirun" -n 3 "$app" init write:100 await:gate "$@" finalize
    wait_until are_waiting 3 gate
    wait_until has_written run 0:100 1:100 2:100
    aggregator=$(jq .pid run/contact)
}

assert_job_was_unharmed() {
    await_job
    assert_equal "$outcome" 0
    assert_written run 0:3100 1:3100 2:3100
    assert_trace run complete
    [ ! -e run/contact ]
}

survives_a_killed_aggregator() {
    start_and_wait write:3000
    kill -KILL "$aggregator"
    open_gate gate
    assert_job_was_unharmed
}

survives_a_paused_aggregator() {
    close_gate trigger
    start_and_wait write:3000 await:trigger
    kill -STOP "$aggregator"
    open_gate gate
    wait_until are_waiting 3 trigger
    kill -CONT "$aggregator"
    wait_until has_written run 0:3100 1:3100 2:3100
    open_gate trigger
    assert_job_was_unharmed
}

is_finished_after_a_killed_launcher() {
    start_and_wait
    local ranks
    mapfile -t ranks < <(cat pid.[012])
    kill -KILL -- "-$job"
    await_job
    # Open MPI's ranks outlive it for a while; a batch system would sweep them up.
    kill -KILL "${ranks[@]}" || true
    lanltrace finish run
    assert_written run 0:100 1:100 2:100
    assert_equal "$(unfinished run)" "0 1 2"
    cp -r run first
    lanltrace finish run
    diff -r first run
}

ends_with_a_killed_tracer() {
    start_and_wait
    local rank
    rank=$(cat pid.1)
    kill -KILL "$(tracer_of_rank 1)"
    await_job
    has_ended "$rank"
    [ "$outcome" != 0 ]
    assert_contains "$(cat job.out job.err)" "signal 9"
    assert_written run 0:100 1:100 2:100
    assert_trace run incomplete
    grep -E '^missing: +rank 1:' run/SUMMARY
}

leaves_a_daemon_working() {
    close_gate gate
    start lanltrace --no-skew -o run "$mpirun" -n 2 "$app" init write:10 finalize \
        0=daemon 0=await:gate 0=write:20
    await_job
    assert_equal "$outcome" 0
    wait_until are_waiting 1 gate
    assert_written run 0:10 1:10
    open_gate gate
    wait_until nothing_is_left
    assert_equal "$(stat -c %s data.0)" 30
    lanltrace finish run
    assert_written run 0:30 1:10
    assert_trace run complete
}

by_hand_is_finished_on_return() {
    run -0 --separate-stderr timeout 100 "$mpirun" -n 3 lanltrace-tracer -o run -- \
        "$app" init write:100 finalize 2=write:2000
    assert_trace run complete
    assert_contains "$stderr" "the run is in $PWD/run"
    assert_written run 0:100 1:100 2:2100
    grep -E '^exit status: +0$' run/SUMMARY
    grep -qi before run/dirinfo
    grep -qi after run/dirinfo
    [ ! -e run/contact ]

    cp -r run first
    run ! timeout 100 "$mpirun" -n 3 lanltrace-tracer -o run -- "$app" write:1
    assert_contains "$output" "is not empty"
    assert_equal "$(stat -c %s data.1)" 100
    diff -r first run
}

by_hand_is_finished_after_an_abort() {
    close_gate gate
    close_gate trigger
    start "$mpirun" -n 3 lanltrace-tracer -o run -- \
        "$app" init write:100 1=await:trigger 1=abort await:gate
    wait_until are_waiting 2 gate
    open_gate trigger
    await_job
    [ "$outcome" != 0 ]
    wait_until nothing_is_left
    assert_trace run complete
    assert_written run 0:100 1:100 2:100
}

@test "openmpi: MPI_Abort" {
    use_mpi openmpi
    ends_as_untraced abort
}

@test "mpich: MPI_Abort" {
    use_mpi mpich
    ends_as_untraced abort
}

@test "openmpi: a rank crashes" {
    use_mpi openmpi
    ends_as_untraced segv
}

@test "mpich: a rank crashes" {
    use_mpi mpich
    ends_as_untraced segv
}

@test "openmpi: a rank is killed" {
    use_mpi openmpi
    ends_as_untraced kill
}

@test "mpich: a rank is killed" {
    use_mpi mpich
    ends_as_untraced kill
}

@test "openmpi: Ctrl-C" {
    use_mpi openmpi
    ends_as_untraced INT
}

@test "mpich: Ctrl-C" {
    use_mpi mpich
    ends_as_untraced INT
}

@test "openmpi: SIGTERM at the time limit" {
    use_mpi openmpi
    ends_as_untraced TERM
}

@test "mpich: SIGTERM at the time limit" {
    use_mpi mpich
    ends_as_untraced TERM
}

@test "openmpi: the aggregator is killed" {
    use_mpi openmpi
    survives_a_killed_aggregator
}

@test "mpich: the aggregator is killed" {
    use_mpi mpich
    survives_a_killed_aggregator
}

@test "openmpi: the aggregator is stopped for a while" {
    use_mpi openmpi
    survives_a_paused_aggregator
}

@test "mpich: the aggregator is stopped for a while" {
    use_mpi mpich
    survives_a_paused_aggregator
}

@test "openmpi: the launcher is killed" {
    use_mpi openmpi
    is_finished_after_a_killed_launcher
}

@test "mpich: the launcher is killed" {
    use_mpi mpich
    is_finished_after_a_killed_launcher
}

@test "openmpi: a tracer is killed" {
    use_mpi openmpi
    ends_with_a_killed_tracer
}

@test "mpich: a tracer is killed" {
    use_mpi mpich
    ends_with_a_killed_tracer
}

@test "openmpi: a rank leaves a daemon" {
    use_mpi openmpi
    leaves_a_daemon_working
}

@test "mpich: a rank leaves a daemon" {
    use_mpi mpich
    leaves_a_daemon_working
}

@test "openmpi: tracers placed by hand finish the run, and refuse a used one" {
    use_mpi openmpi
    by_hand_is_finished_on_return
}

@test "mpich: tracers placed by hand finish the run, and refuse a used one" {
    use_mpi mpich
    by_hand_is_finished_on_return
}

@test "mpich: a script's own --control-port does not split a job placed by hand" {
    use_mpi mpich
    printf '%s\n' "lanltrace-tracer -o run -- $app init write:3 finalize" 'exit $?' >script
    timeout 100 "$mpirun" -n 1 sh script --control-port 8000 : -n 1 sh script --control-port 8001
    assert_trace run complete
    assert_written run 0:3 1:3
}

@test "openmpi: tracers placed by hand finish the run after MPI_Abort" {
    use_mpi openmpi
    by_hand_is_finished_after_an_abort
}

@test "mpich: tracers placed by hand finish the run after MPI_Abort" {
    use_mpi mpich
    by_hand_is_finished_after_an_abort
}

@test "the aggregator stays stopped until after the job" {
    use_mpi mpich
    start_and_wait write:3000
    kill -STOP "$aggregator"
    open_gate gate
    assert_job_was_unharmed
    kill -CONT "$aggregator"
    wait_until has_ended "$aggregator"
    assert_written run 0:3100 1:3100 2:3100
}

@test "strangers at the aggregator's port change nothing" {
    use_mpi mpich
    start_and_wait write:3000
    local port silent
    port=$(jq .port run/contact)
    exec {silent}<>"/dev/tcp/127.0.0.1/$port"
    run ! bash -c "head -c 1G /dev/zero >/dev/tcp/127.0.0.1/$port"
    run -0 timeout 30 cat <&"$silent"
    assert_equal "$output" ""
    open_gate gate
    assert_job_was_unharmed
    exec {silent}>&-
}

@test "the aggregator of a one-host job is on loopback, and holds nothing of the job's" {
    use_mpi openmpi
    ulimit -Sn 512
    start_and_wait write:3000
    assert_equal "$(jq -c .addresses run/contact)" "[]"
    assert_equal "$(awk -v port="$(printf ':%04X$' "$(jq .port run/contact)")" \
        '$2 ~ port && $4 == "0A" { print substr($2, 1, 8) }' /proc/net/tcp)" 0100007F
    assert_equal "$(readlink "/proc/$aggregator/fd/"[012] | xargs)" \
        "/dev/null /dev/null $PWD/run/records/aggregator.log"
    run ! grep -F -e "$PWD/gate" -e "$PWD/job." <(readlink "/proc/$aggregator/fd/"*)
    assert_equal "$(awk '/open files/ { print $4 }' "/proc/$aggregator/limits")" "$(ulimit -Hn)"
    open_gate gate
    assert_job_was_unharmed
}

cpus_of() {
    sed -n 's/^Cpus_allowed_list:\t//p' "/proc/$1/status"
}

@test "the aggregator leaves rank 0's core, but not lanltrace's mask" {
    use_mpi mpich
    local all first mask
    all=$(cpus_of $$)
    first=${all%%[-,]*}
    for mask in "$all" "$first"; do
        rm -rf run gate
        close_gate gate
        start taskset -c "$mask" lanltrace --no-skew -o run \
            "$mpirun" -bind-to "user:$first" -n 1 "$app" await:gate
        wait_until test -e run/contact
        assert_equal "$(cpus_of "$(jq .pid run/contact)")" "$mask"
        open_gate gate
        await_job
    done
}

@test "a single program placed by hand is finished on return, even if it fails" {
    use_mpi mpich
    run -3 lanltrace-tracer -o run --no-text -- "$app" write:7 exit:3
    assert_trace run complete
    assert_written run 0:7
    grep -E '^exit status: +3$' run/SUMMARY
    run ! compgen -G 'run/*.trace'
}

@test "every rank placed by hand refuses a directory of other files" {
    mkdir run
    touch run/notes
    local rank
    for rank in 0 1; do
        PMI_SIZE=2 PMI_RANK=$rank run -2 lanltrace-tracer -o run -- touch started
        assert_equal "$output" \
            "lanltrace: run directory $PWD/run is not empty; remove it, or name a new one with -o"
    done
    [ ! -e started ]
    assert_equal "$(ls -A run)" notes
}

@test "under an unknown launcher, a rank that starts before rank 0 finds the run" {
    use_mpi mpich
    close_gate gate
    start env PMI_SIZE=2 PMI_RANK=1 lanltrace-tracer -o run -- "$app" write:50 await:gate
    wait_until are_waiting 1 gate
    open_gate gate
    PMI_SIZE=2 PMI_RANK=0 lanltrace-tracer -o run -- "$app" write:60
    await_job
    assert_trace run complete
    assert_written run 0:60 1:50
}
