#!/usr/bin/env bats
# The recorder under signals, threads, children and programs that disturb it.
load ../support/helpers
load ../support/engines

# writes_are_all_logged WORKLOAD SCENARIO FILES [ENGINE...]
writes_are_all_logged() {
    local workload=$1 scenario=$2 files=$3 engine
    shift 3
    [ $# -gt 0 ] || set -- plain auto eager eager_uncounted
    for engine; do
        echo "engine $engine"
        trace_with "$engine" -- "$WORKLOADS/$workload" "$scenario"
        assert_equal "$(find "$engine" -type f | wc -l)" "$files"
        assert_writes_tile_files "$engine" 8
    done
}

@test "a storm of signals whose handler does I/O loses and invents nothing" {
    for engine in ptrace auto; do
        trace_with "$engine" -- "$WORKLOADS/storms" handler_writes
        local rounds
        rounds=$(cat "$engine.stdout")
        assert_writes_tile_files "$engine" 1
        assert_equal "$(local_events "$engine" | grep -E '^(read|close|openat) main' | sort | uniq -c | xargs)" \
            "$rounds close main $((rounds + 1)) openat main $rounds read main read 0 1"
        assert_equal "$(uncaptured_count "$engine" getppid) $(uncaptured_count "$engine" rt_sigreturn)" "$rounds 1500"
    done
}

@test "longjmp out of a handler" {
    for engine in plain auto; do
        trace_with "$engine" -- "$WORKLOADS/storms" handler_jumps
        assert_writes_tile_files "$engine" 1
    done
}

@test "backtraces from a handler reach the program's start" {
    trace_with auto -- "$WORKLOADS/storms" handler_unwinds
    assert_writes_tile_files auto 1
    [ "$(route_count auto "fast path")" -gt 3000 ]
}

@test "registers, flags and the red zone survive both kinds of site, under signals" {
    trace_with auto -- "$WORKLOADS/storms" registers_survive
    assert_equal "$(local_events auto | grep -c '^lseek main')" "$(cat auto.stdout)"
    [ "$(route_count auto "fast path")" -gt $(($(cat auto.stdout) - 100)) ]
}

@test "cancelling a blocked read runs C++ destructors" {
    for engine in "${ENGINES[@]}"; do
        trace_with "$engine" -- "$WORKLOADS/cancel"
        assert_equal "$(cat "$engine.stdout")" $'destructor ran\ncancelled'
    done
}

@test "many threads on one site while it is rewritten" {
    writes_are_all_logged crowds own_files 240
    [ "$(route_count auto "fast path")" -gt 11000 ]
}

@test "fork, vfork and posix_spawn from threads" { writes_are_all_logged crowds children 60; }
@test "exec from a thread" { writes_are_all_logged crowds exec_from_thread 13; }
@test "a thread outlives the leader" { writes_are_all_logged crowds leader_leaves 1; }
@test "a static program with threads and children" { writes_are_all_logged crowds.static children 60 auto; }
@test "a musl program with threads and children" { writes_are_all_logged crowds.musl children 60 eager; }

@test "an AddressSanitizer build" {
    ASAN_OPTIONS=detect_leaks=0 writes_are_all_logged crowds.asan own_files 240 auto
    [ "$(route_count auto "fast path")" -gt 11000 ]
}

@test "a full ring slows the app and drops nothing" {
    writes_are_all_logged crowds fills_ring 1 auto
    [ "$(route_count auto "ptrace stops")" -lt 100 ]
}

@test "--engine ptrace takes no fast path" {
    writes_are_all_logged crowds spawned 1 ptrace
    assert_equal "$(route_count ptrace "fast path")" 0
}

@test "events still in the ring survive SIGKILL" {
    run trace_with auto -- "$WORKLOADS/crowds" killed
    assert_equal "$status $(stat -c %s auto/last0)" "137 4000"
    assert_writes_tile_files auto 8
}

@test "a library's site is rewritten again after dlclose and dlopen" {
    PLUGIN=$WORKLOADS/plugin.so writes_are_all_logged intruders loads_library 1
    [ "$(route_count auto "fast path")" -gt 400 ]
}

@test "generated code is left alone" { writes_are_all_logged intruders generates_code 1 auto; }
@test "code that the app makes writable is put back first" { writes_are_all_logged intruders hooks_libc 1 auto; }

@test "code is put back only while no other thread runs it or copies it" {
    writes_are_all_logged intruders hooks_libc_while_forking 1 eager
}

@test "threads that never stop forking cannot keep it from being put back" {
    writes_are_all_logged intruders hooks_libc_in_fork_storm 1 auto
}

@test "code that cannot be put back is reported, and the app runs on" {
    trace_with auto -- "$WORKLOADS/intruders" hides_and_sandboxes_itself
    assert_equal "$(stat -c %s auto/f) $(events auto.run 'select(.call == "write") | .bytes' | uniq -c | xargs)" "2400 300 8"
    assert_contains "$(cat auto.run/SUMMARY)" "$(on_cpu "the program's code cannot be put back" "feature of the CPU")"
}

@test "the fast path gives way, and says so, to an app that needs what it uses" {
    for case in "takes_address:recorder's mappings" "sandboxes_itself:seccomp filter of its own"; do
        rm -rf auto* eager*
        writes_are_all_logged intruders "${case%%:*}" 1 auto eager_uncounted
        assert_contains "$(cat auto.run/SUMMARY)" "${case#*:}"
        assert_contains "$(grep -h "^no fast path:" auto.run/*.summary)" "${case#*:}"
    done
}

@test "an overwritten ring is a gap, and the app runs on" {
    trace_with auto -- "$WORKLOADS/intruders" overwrites_ring
    assert_contains "$(cat auto.run/SUMMARY)" "overwrote the memory"
    assert_equal "$(local_events auto | grep '^write' | tail -n 100)" "$(seq -f 'write f write %g 8' 800 8 1592)"
}

@test "a call with no room below the stack is made and logged" {
    writes_are_all_logged intruders fills_stack 1 auto eager_uncounted
}

@test "an app may ask for gs" {
    only_on x86_64
    writes_are_all_logged intruders uses_gs 1 auto eager_uncounted
    assert_contains "$(cat auto.run/SUMMARY)" "feature of the CPU"
}

@test "an app may set the register that leads to its ring, with no system call" {
    "$WORKLOADS/intruders" sets_thread_register || skip "this CPU or kernel has no wrgsbase"
    writes_are_all_logged intruders sets_thread_register 1 auto eager_uncounted
    assert_contains "$(cat auto.run/SUMMARY)" "feature of the CPU"
}
