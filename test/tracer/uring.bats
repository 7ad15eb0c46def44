#!/usr/bin/env bats
# Requests of io_uring: exact events under every engine.
load ../support/helpers
load ../support/engines

ENGINES=(plain auto eager)

has_uring() {
    "$WORKLOADS/uring" available || skip "this kernel has no io_uring, or one from before 5.19"
}

# check_requests SCENARIO: every engine logs exactly the requests and writes that it prints.
check_requests() {
    local engine
    has_uring
    for engine in "${ENGINES[@]}"; do
        echo "engine $engine"
        trace_with "$engine" -- "$WORKLOADS/uring" "$1"
        # shellcheck disable=SC2016 # jq's variables
        assert_equal "$(events "$engine.run" '"\($here)/'"$engine"'/" as $in
            | select((.request or .op) and (.path // "" | startswith($in)))
            | [.request // .call, (.path | ltrimstr($in)), (select(.op) | .op, .offset, .bytes), .errno // empty]
            | map(tostring) | join(" ")')" "$(cat "$engine.stdout")"
        assert_equal "$(grep -c io_uring "$engine.run/SUMMARY")" 0
    done
}

@test "reads, writes and syncs in all their forms, with no stop once a ring is known" {
    check_requests transfers
    assert_equal "$(events eager.run 'select(.request) | [.call, .completed_ns > .start_ns, .file > 0] | @tsv' | uniq -c)" \
        "     27 io_uring_enter	true	true"
    assert_equal "$(grep -c '/\* write_fixed \*/ 3<.*/a>, .*, 7, 50) = 7 <.*> completed after ' eager.run/*.trace)" 3
    [ "$(route_count eager "fast path")" -gt 3 ]
}

@test "large entries" { check_requests large_entries; }

@test "opens, closes and renames feed the model" {
    check_requests names
    assert_equal "$(lanltrace report auto.run --format json | jq -r '.files[] | select(.bytes_written == 11) | .final_path')" "$PWD/auto/new"
}

@test "registered and direct descriptors, and a registered ring" {
    check_requests slots
    assert_equal "$(events auto.run 'select(.request) | [.fd, .file > 0] | tostring' | uniq)" '[null,true]'
}

@test "offset -1 is known in a chain, and null where requests overlap" { check_requests positions; }
@test "of requests with one tag, only what is certain is said" { check_requests same_tags; }
@test "skipped completions" { check_requests silence; }
@test "several rings, threads and a fork" { check_requests sharing; }
@test "an overflowed queue of completions" { check_requests overflow; }
@test "a program that reaps without entering the kernel" { check_requests peeking; }
@test "requests that the kernel has left are logged once" { check_requests refusal; }

@test "what cannot be seen is counted and named in SUMMARY" {
    has_uring
    for engine in plain eager; do
        trace_with "$engine" -- "$WORKLOADS/uring" polled
        assert_equal "$(sed -n 's/^note: *//p' "$engine.run/SUMMARY")" \
            "rank 0: io_uring requests that a polling kernel thread took are not in the trace: 100"
    done
    trace_with auto --filter write -- "$WORKLOADS/uring" names
    assert_contains "$(<auto.run/SUMMARY)" "io_uring was used, and its requests are not in the trace"
    assert_equal "$(local_events auto)" "$(grep '^write' auto.stdout)"
}
