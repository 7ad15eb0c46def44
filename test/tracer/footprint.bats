#!/usr/bin/env bats
# What the tracer takes from a job, and which calls it stops for.
# shellcheck disable=SC2016 # sh expands these
load ../support/helpers
load ../support/engines

@test "128 busy threads take under 6 MiB more address space" {
    local untraced
    untraced=$(mkdir alone && cd alone && "$WORKLOADS/limits" prints_size)
    trace_with auto -- "$WORKLOADS/limits" prints_size
    assert_writes_tile_files auto 8
    [ $(($(cat auto.stdout) - untraced)) -lt 6144 ]
}

@test "the rings make way for a mapping that only fits without them" {
    UNTRACED_KIB=$(mkdir alone && cd alone && "$WORKLOADS/limits" prints_size)
    export UNTRACED_KIB
    (cd alone && "$WORKLOADS/limits" fills_address_space)
    trace_with auto -- "$WORKLOADS/limits" fills_address_space
    assert_writes_tile_files auto 8
    assert_contains "$(cat auto.run/SUMMARY)" "the program needs the memory that the rings took"
    grep -x 'trace: *complete' auto.run/SUMMARY
}

@test "the rings make way for mlockall" {
    (mkdir alone && cd alone && "$WORKLOADS/limits" locks_all)
    trace_with auto -- "$WORKLOADS/limits" locks_all
    assert_writes_tile_files auto 8
    assert_contains "$(cat auto.run/SUMMARY)" "the program needs the memory that the rings took"
}

@test "a rank may have more children than descriptors" {
    (ulimit -n 64 && trace_with auto -- "$WORKLOADS/limits" keeps_children)
    assert_writes_tile_files auto 8
    run -1 grep '^note:' auto.run/SUMMARY
}

@test "a tracer that runs out of memory counts a gap, and the job runs on" {
    trace_with auto -- "$WORKLOADS/limits" starves_tracer
    assert_equal "$(cat auto.stdout) $(stat -c %s auto/after0)" "survived 400"
    assert_equal "$(local_events auto | grep -c '^write before0')" 50
    grep -x 'trace: *incomplete' auto.run/SUMMARY
    assert_contains "$(cat auto.run/SUMMARY)" "the tracer ran out of memory"
}

@test "no signal that can be ignored kills a tracer" {
    local script='tracer=$(sed -n "s/^TracerPid:.//p" /proc/$$/status)
        for signal in $(seq 31) $(seq 34 64); do
            case $signal in 9 | 19) ;; *) kill -"$signal" "$tracer" ;; esac
        done
        echo data >file'
    trace_with auto -- sh -c "$script"
    assert_equal "$(local_events auto | grep '^write')" "write file write 0 5"
    grep -x 'trace: *complete' auto.run/SUMMARY
}

@test "a checkpoint signal to the whole job reaches it once" {
    for signal in PWR RTMIN+1; do
        run -0 setsid --wait lanltrace -o "run$signal" -- \
            bash -c 'trap "echo saved" "$0"; kill -s "$0" 0; sleep 0.3' "$signal"
        assert_equal "$(grep -c saved <<<"$output")" 1
        grep -x 'trace: *complete' "run$signal/SUMMARY"
    done
}

@test "output, mappings and the break do not stop" {
    for kind in print malloc brk; do
        rm -rf auto*
        trace_with auto -- "$WORKLOADS/call_loop" "$kind" 3000
        [ "$(route_count auto "ptrace stops")" -lt 150 ]
        "$WORKLOADS/call_loop" "$kind" 3000 | cmp - auto.run/*.out
    done
    assert_equal "$(uncaptured_count auto brk)" "$(strace -e trace=brk "$WORKLOADS/call_loop" brk 3000 2>&1 | grep -c '^brk')"
}

@test "each line of output has its offset" {
    trace_with auto -- "$WORKLOADS/call_loop" print 3000
    assert_equal "$(events auto.run 'select(.call == "write") | .offset')" "$(grep -b '' auto.stdout | cut -d: -f1)"
}

@test "copies do not stop, and have their offsets" {
    mkdir tree
    for file in {1..300}; do echo data >"tree/$file"; done
    trace_with auto -- cp -r --reflink=auto ../tree copy
    [ "$(route_count auto "ptrace stops")" -lt 300 ]
    assert_equal "$(local_events auto | awk '$3 == "write" && $5 { print $4, $5 }' | uniq -c | xargs)" "300 0 5"
}

@test "hundreds of threads that sleep and wake lose no call" {
    trace_with auto -- "$WORKLOADS/call_loop" sleepers 300
    assert_equal "$(events auto.run 'select(.op and (.path | test("^(/dev/null|pipe)"))) | .call' | sort | uniq -c | xargs)" \
        "300 read 9000 write"
}
