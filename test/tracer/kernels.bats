#!/usr/bin/env bats
# Kernels that lack or refuse something, and runs from another CPU.
# shellcheck disable=SC2016 # jq's variables
load ../support/helpers
load ../support/engines
load ../support/replay

# lacking WHAT: from now on, lanltrace runs on such a kernel.
lacking() {
    write_script old/lanltrace "exec '$WORKLOADS/lacking' $1 '$BUILT/bin/lanltrace' \"\$@\""
    PATH=$PWD/old:$PATH
}

@test "without the calls of Linux 5, threads and children are traced on the fast path" {
    lacking new-calls
    trace_with auto -- "$WORKLOADS/crowds" children
    assert_writes_tile_files auto 8
    assert_equal "$(find auto -type f | wc -l) $(grep -E '^(trace|note):' auto.run/SUMMARY | xargs)" "60 trace: complete"
    [ "$(route_count auto "fast path")" -gt 1000 ]
}

@test "without them, a file is still known under its last name" {
    lacking new-calls
    lanltrace -o run -- sh -c 'echo 1 >a; mv a b; echo 22 >a; ln b c; cat c >/dev/null'
    assert_equal "$(lanltrace report run --format json | jq -r --arg here "$PWD/" \
        '.files[] | select(.path | startswith($here)) | "\(.final_path | ltrimstr($here)) \(.bytes_written) \(.bytes_read)"' | sort)" \
        $'a 3 0\nb 2 2'
}

@test "without io_uring, a replay says that libaio stood in" {
    "$WORKLOADS/uring" available || skip "this kernel has no io_uring"
    mkdir job
    (cd job && lanltrace -o ../run -- fio --name=job --filename=data --ioengine=io_uring --rw=write --size=64k)
    lacking new-calls
    run -0 lanltrace replay run --into copy
    assert_contains "$output" "for which libaio stood in"
    assert_equal "$(files_in "copy$PWD/job")" "data 65536"
}

@test "without memfd_create the job runs on ptrace, and SUMMARY says so" {
    lacking memfd
    trace_with auto --calls 'write' -- "$WORKLOADS/crowds" spawned
    assert_writes_tile_files auto 8
    assert_equal "$(route_count auto "fast path")" 0
    assert_contains "$(cat auto.run/SUMMARY)" "slowed by ptrace: no shared memory can be made"
    assert_contains "$(cat auto.run/SUMMARY)" "memfd_create is not allowed"
    assert_contains "$(lanltrace doctor || true)" "allow memfd_create"
}

@test "where the kernel's clock is not the CPU's counter, calls are timed all the same" {
    needs_namespaces
    echo other >source
    write_script old/lanltrace "exec unshare --user --map-root-user --mount sh -c 'mount -n --bind \"\$0\" \\
        /sys/devices/system/clocksource/clocksource0/current_clocksource && exec \"\$@\"' \\
        '$PWD/source' '$BUILT/bin/lanltrace' \"\$@\""
    PATH=$PWD/old:$PATH trace_with eager --calls 'write' -- "$WORKLOADS/crowds" spawned
    assert_writes_tile_files eager 8
    [ "$(route_count eager "fast path")" -gt 40 ]
    assert_equal "$(events eager.run 'select(.op == "write") | "\(.within) \(.duration_ns > 0)"' | sort -u)" "write true"
}

@test "a shadow stack sends the job to ptrace, and SUMMARY says so" {
    trace_with auto -- "$WORKLOADS/intruders" uses_shadow_stack
    assert_writes_tile_files auto 8
    assert_contains "$(cat auto.run/SUMMARY)" "slowed by ptrace: the program uses a feature of the CPU"
}
