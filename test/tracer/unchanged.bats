#!/usr/bin/env bats
# The job must not be able to tell that it is traced.
# shellcheck disable=SC2016 # sh expands these
load ../support/helpers
load ../support/engines

# passes_everywhere WORKLOAD SCENARIO: the scenario checks itself.
passes_everywhere() {
    timeout 60 "$WORKLOADS/$1" "$2"
    for engine in "${ENGINES[@]}"; do
        echo "engine $engine"
        trace_with "$engine" -- "$WORKLOADS/$1" "$2"
    done
}

@test "epoll_wait outlasts a child's exit" { passes_everywhere wakeups child_exits; }
@test "ignored signals neither end nor lengthen a timeout" { passes_everywhere wakeups timeouts; }
@test "a large pipe write is whole when another thread takes the signal" { passes_everywhere wakeups pipe_write_among_threads; }
@test "socket transfers are whole" { passes_everywhere wakeups sockets; }
@test "a large read of /dev/zero is whole" { passes_everywhere wakeups zeros; }
@test "handlers give EINTR, restarts and short writes as untraced" { check_stated_events wakeups handlers; }
@test "a call that is restarted unseen is one event" { check_stated_events wakeups unseen_restarts; }

@test "a large pipe write is whole, and one event" {
    passes_everywhere wakeups pipe_write
    for engine in "${ENGINES[@]}"; do
        assert_equal "$(events "$engine.run" 'select(.op == "write" and .bytes > 0) | "\(.call) \(.bytes)"' | xargs)" \
            "write 1048576 writev 1048576"
    done
}

@test "arguments, environment, descriptors, limits, signals, children and stdin are as untraced" {
    local strange=(env --ignore-signal=USR1 --block-signal=CHLD prlimit --nofile=200:)
    echo input | "${strange[@]}" "$WORKLOADS/surroundings" 'a b' '' >untraced 9</dev/null
    echo input | "${strange[@]}" lanltrace -o one -- "$WORKLOADS/surroundings" 'a b' '' >traced 9</dev/null
    assert_equal "$(cat traced)" "$(cat untraced)"
    echo input | "${strange[@]}" lanltrace-tracer -o two -- "$WORKLOADS/surroundings" 'a b' '' >traced 9</dev/null
    assert_equal "$(cat traced)" "$(cat untraced)"
}

@test "the app keeps the launcher's pid, and its status" {
    run sh -c 'echo $$; exec lanltrace-tracer -o run -- sh -c "echo \$\$; exit 7"'
    assert_equal "$status ${lines[1]}" "7 ${lines[0]}"
    run lanltrace-tracer -o killed -- sh -c 'kill -SEGV $$'
    assert_equal "$status" 139
}

@test "job control stops and continues a traced process" {
    trace_with eager -- bash -c 'set -m; (kill -STOP $BASHPID; echo continued) &
        wait $!; echo "stopped $?"; kill -CONT $!; until ! kill -0 $! 2>/dev/null; do sleep 0.05; done'
    assert_equal "$(cat eager.stdout)" $'stopped 147\ncontinued'
}

@test "a tracer under another tracer says what to do" {
    run strace -f -o /dev/null lanltrace-tracer -o run -- true
    assert_equal "$status" 1
    assert_contains "$output" "cannot trace rank 0 on $(hostname): "
    assert_contains "$output" "only one tracer"
}
