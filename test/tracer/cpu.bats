#!/usr/bin/env bats
# A little of each thing that depends on the CPU, short enough for an emulated one.
# shellcheck disable=SC2016,SC2034 # bash expands the first, and engines.bash reads the second
load ../support/helpers
load ../support/engines

@test "handlers end and restart calls alike under ptrace and in the recorder" {
    ENGINES=(ptrace eager)
    check_stated_events wakeups handlers
}

@test "a signal for the process interrupts its first thread, and keeps its sender and value" {
    "$WORKLOADS/wakeups" among_idle_threads
    trace_with eager -- "$WORKLOADS/wakeups" among_idle_threads
}

@test "library calls are logged, and a fault is unwound to its caller" {
    ulimit -c 0
    run -139 trace_with eager --calls getpid -- bash -c 'kill -SEGV $BASHPID'
    [ "$(events eager.run 'select(.call == "getpid" and .site) | .ret == .pid' | sort -u)" = true ]
    assert_equal "$(grep -oE '^ *(main|kill_builtin|kill)\b' eager.run/crash.txt | head -n 3 | xargs)" "main kill_builtin kill"
}
