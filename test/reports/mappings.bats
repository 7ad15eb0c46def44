#!/usr/bin/env bats
# Mapped files and asynchronous requests, as the report has them.
load ../support/helpers
load ../support/engines

# estimates RUN: NAME MAPPED TOUCHED DIRTIED in MiB. The page cache may map 2 MiB at a time, and a
# few pages around each fault, so the estimates are rounded to 8.
estimates() {
    lanltrace report "$1" --format json | jq -r 'def mib: if . then . / 1048576 / 8 | round * 8 else . end;
        .files[] | "\(.path | sub(".*/"; "")) \(.mapped_bytes / 1048576) \(.touched_bytes | mib) \(.dirtied_bytes | mib)"' | sort
}

@test "shared and private, read and written, unmapped or left to the end" {
    dirtied=16
    [ "$(stat -fc %T .)" != tmpfs ] || dirtied=null
    for engine in plain eager; do
        trace_with "$engine" -- "$WORKLOADS/mappings" kinds
        assert_equal "$(estimates "$engine.run")" "private 128 64 32
synced 128 64 $dirtied
unmapped 128 48 0"
        assert_equal "$(lanltrace report "$engine.run" --format json |
            jq -c '[.totals.app.bytes_read, .totals.app.bytes_written, ([.files[].unmeasured_bytes] | add)]')" '[0,0,0]'
        assert_equal "$(lanltrace report "$engine.run" --format json | jq -r '.files[] | select(.syncs == 1) | .path')" "$PWD/$engine/synced"
    done
    text=$(lanltrace report eager.run)
    assert_contains "$text" "touched (estimate)"
    assert_contains "${text%%command*}" "Page faults"
    [[ $text != *"No I/O"* ]]
}

@test "a mapping that is inherited, cut, moved, and lost to exec or SIGKILL" {
    run -137 trace_with eager -- "$WORKLOADS/mappings" handed_on
    assert_equal "$(estimates eager.run)" $'inherited 128 64 0\nmoved 160 48 0'
}

@test "a loop of mappings does not stop, and says what was not measured" {
    trace_with auto -- "$WORKLOADS/call_loop" mappings 20000
    [ "$(route_count auto "ptrace stops")" -lt 4000 ]
    assert_equal "$(lanltrace report auto.run --format json |
        jq -c '.files[] | [.mapped_bytes / 41943040, .unmeasured_bytes > .mapped_bytes / 2]')" '[20000,true]'
}

@test "bytes that pass the page cache are told from those that do not" {
    [ "$(stat -fc %T .)" != tmpfs ] || skip "this directory has no storage behind it"
    lanltrace -o run -- sh -c 'dd if=/dev/zero of=f bs=1M count=16 conv=fsync && dd if=f of=/dev/null bs=1M count=8 iflag=direct && cat f >/dev/null' ||
        skip "this file system has no direct I/O"
    assert_equal "$(lanltrace report run --format json |
        jq -c '.by_rank[0] | [.bytes_read, .storage_bytes_read, .storage_bytes_written] | map(. / 4194304 | floor * 4)')" '[24,8,16]'
}

@test "a request's latency is kept apart from the time that the app was blocked" {
    lanltrace -o run -- "$WORKLOADS/unseen" aio
    assert_equal "$(events run 'select(.call == "io_submit") | if .completed_ns then .completed_ns - .start_ns > 6e8 else null end' | xargs)" \
        "false false true null null"
    assert_equal "$(lanltrace report run --format json |
        jq -c '[.async.requests, .async.completed, .async.greatest_depth, .async.latency_ns > 6e8, .totals.app.read_ns < 3e8]')" '[5,3,2,true,true]'
    assert_contains "$(lanltrace report run)" "A completion is stamped when it is first seen"
}
