#!/usr/bin/env bats
# stacks, ps and kill on a job that runs under lanltrace.
# shellcheck disable=SC2154,SC2030,SC2031 # bats sets stderr and output
load ../support/helpers
load ../support/stacks

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkfifo gate
    launcher=
}

teardown() {
    [ -z "$launcher" ] || { kill "$launcher" && wait "$launcher"; } || true
}

# start_traced ARGUMENT...: from here on, JOB is the run.
start_traced() {
    start_job lanltrace --no-skew -o run "$@"
    launcher=$JOB JOB=run
    wait_until test -e run/contact
}

open_gate_and_expect() {
    local status=0
    echo >gate
    wait "$launcher" || status=$?
    launcher=
    cat job.out
    assert_equal "$status" "$1"
}

pid_of_rank() {
    lanltrace ps run | awk -v rank="$1" '$1 == rank { print $3 }'
}

shows_a_hang() {
    start_traced "mpirun.$1" -n 4 "${@:2}" "$PROGRAMS/hang.$1"
    await_tree "$(hang_tree '[0-3]' 4 '[0,2-3]' HOST)"
    JOB=$launcher await_tree "$(hang_tree '[0-3]' 4 '[0,2-3]' HOST)"
    open_gate_and_expect 0
    run -1 lanltrace stacks run
    assert_equal "$output" "lanltrace: the job of run has ended"
}

@test "openmpi: a hang shows, by the run or by the launcher" {
    shows_a_hang openmpi
}

@test "mpich: a hang shows, also behind a script" {
    # shellcheck disable=SC2016 # for that shell
    shows_a_hang mpich sh -c '"$0"; true'
}

# survives_100_samples OPTION...
survives_100_samples() {
    start_traced "$@" mpirun.mpich -n 4 "$PROGRAMS/unharmed"
    await_text "blocked in write on pipe:" --ranks 2
    await_text "blocked in epoll_wait" --ranks 0
    run -0 --separate-stderr lanltrace stacks run -o stacks --samples 100 --interval 0.005 \
        --all-frames --detail function
    assert_equal "$stderr" "lanltrace: wrote stacks/unharmed.dot and .html"
    # A frame of the recorder would be unknown, and would cut its callers off.
    assert_equal "$(grep -cE '\?\?|callers unknown|memfd|answer|busy' <<<"$output")" 0
    assert_equal "$(grep -c ' _start$' <<<"$output")" 1
    open_gate_and_expect 0
    assert_equal "$(grep -c 'is unharmed' job.out)" 4
    assert_equal "$(events run 'select(.call == "write" and (.path | startswith("pipe:")) and
        .bytes > 100) | .bytes' | sort -u)" 1048576
}

@test "100 samples cut no call short on the fast path" {
    LANLTRACE_HOT_AFTER=1 survives_100_samples
}

@test "100 samples cut no call short in the plain mode" {
    survives_100_samples --engine ptrace --uncaptured off
}

@test "a rank whose tracer is stopped is named, and the rest are shown" {
    start_traced mpirun.mpich -n 3 sleep 600
    await_text "blocked in clock_nanosleep"
    local tracer
    tracer=$(sed -n 's/^TracerPid:\t//p' "/proc/$(pid_of_rank 1)/status")
    kill -STOP "$tracer"
    run lanltrace stacks run -o stacks --timeout 2
    kill -CONT "$tracer"
    assert_equal "$status" 0
    assert_contains "$output" "[0,2] (2 processes)"
    assert_contains "$output" "[1] (1 process): did not answer"
}

@test "ps lists the ranks, and kill signals the chosen ones" {
    start_traced mpirun.mpich -n 1 true : -n 3 sleep 600
    await_text "[0] (1 process): it has ended"
    await_text "[1-3] (3 processes)"
    assert_equal "$(cat "/proc/$(pid_of_rank 2)/comm")" sleep
    states() { [ "$(lanltrace ps run | awk 'NR > 1 { print $4 }' | xargs)" = "$1" ]; }
    wait_until states "X S S S"
    lanltrace kill run --ranks 1,3 --signal STOP
    wait_until states "X T S T"
    await_text "[1-3] (3 processes)"
    lanltrace kill run --ranks 1-3 --signal CONT
    wait_until states "X S S S"
    run -0 lanltrace kill run --ranks 0
    assert_contains "$output" "[0] (1 process) had ended already"
    lanltrace kill run --ranks 1-3
    wait "$launcher" || true
    launcher=
    grep -q 'killed by SIGTERM' run/*.trace
}

@test "without the run's secret nothing is answered" {
    start_traced -- sleep 600
    mkdir -p copy/records
    cp run/records/job.json copy/records
    jq '.secret |= gsub("."; "0")' run/contact >copy/contact
    run -1 lanltrace kill copy
    assert_contains "$output" "does not answer"
    await_text "blocked in clock_nanosleep"
    chmod 0 copy
    run -1 lanltrace ps copy
    chmod 700 copy
    assert_contains "$output" "only a job's owner may look into it"
}

@test "--hang-timeout writes the report once for each hang, and the job goes on" {
    start_traced --hang-timeout 1 mpirun.openmpi -n 4 "$PROGRAMS/hang.openmpi"
    wait_until grep -rqs --include "hang-report.*" "read_input at hang.c" run
    wait_until grep -qx "lanltrace: no rank has made progress for 1 s; the job goes on" job.out
    open_gate_and_expect 0
    # unit/hang_watch.c shows that a longer hang gives no more.
    assert_equal "$(grep -l "read_input at hang.c" run/hang-report.* | wc -l)" 1
}
