#!/usr/bin/env bats
# The lines of source that do the I/O.
load ../support/helpers
load ../support/engines

# sites RUN JQ: the program's output for each site, whose name is without its directory.
sites() {
    lanltrace report "$1" --format json | jq -r ".io_sites[] | .site |= sub(\".*/\"; \"\") | $2" | sort
}

line() {
    marked_line workloads/lines.c "$1"
}

@test "a few calls are all attributed, exactly, through stdio" {
    for engine in plain auto eager_uncounted; do
        trace_with "$engine" -- "$WORKLOADS/lines" few
        assert_equal "$(sites "$engine.run" '"\(.site) \(.calls) \(.bytes) \(.estimated)"')" \
            "$(printf '%s\n' "$(line open) 1 0 false" "$(line flush) 4 15 false" "$(line close) 1 0 false" | sort)"
    done
}

# An estimate has a standard error of up to 4 points. The test's margin is 15, so that it never fails by chance.
@test "of many calls, each line is found near its share of the calls and of the bytes" {
    for engine in ptrace auto; do
        trace_with "$engine" -- "$WORKLOADS/lines" mixed
        for expected in often:12000 less:6000 late:2000; do
            assert_equal "$(sites "$engine.run" "select(.site == \"$(line "${expected%:*}")\")
                | [(.calls - ${expected#*:} | fabs < 3000), .estimated] | @tsv")" $'true\ttrue'
        done
        assert_equal "$(sites "$engine.run" "select(.site == \"$(line large)\") | .bytes")" 1048576
        assert_equal "$(lanltrace report "$engine.run" --format json |
            jq '[.io_sites[].bytes] | add - 1048576 - 64 * 20000 | fabs < 4')" true
    done
    [ "$(route_count auto "fast path")" -gt 19000 ]
}

@test "Fortran and Python" {
    lanltrace -o fortran -- "$WORKLOADS/stacks/fortran_output"
    assert_equal "$(sites fortran 'select(.bytes > 0) | "\(.site) \(.bytes)"')" \
        "$(marked_line workloads/stacks/fortran_output.f90 flush) 50"
    printf '%s\n' 'import json' 'with open("data", "w") as out:' '    json.dump(["x" * 99999], out); out.flush()' >script.py
    lanltrace -o python -- /usr/bin/python3 script.py
    assert_equal "$(sites python 'select(.bytes > 9999) | "\(.site) \(.bytes)"')" "script.py:3 100003"
}

@test "collective MPI-IO is healthy, and independent pieces are named with their line" {
    for mpi in openmpi mpich; do
        for how in collective independent; do
            rm -f matrix
            timeout 100 lanltrace --no-skew --no-text -o "$mpi.$how" "mpirun.$mpi" -n 3 "$WORKLOADS/mpi/columns.$mpi" "$how"
            assert_equal "$(sites "$mpi.$how" 'select(.bytes > 1e6) | .site')" "$(marked_line workloads/mpi/columns.c "$how")"
        done
        kinds='[.findings[].kind | select(. != "library-lookups" and . != "lock-waits" and . != "straggler")] | sort'
        assert_equal "$(lanltrace report "$mpi.collective" --format json | jq -c '[.findings[].kind | select(. != "library-lookups")], .files[0].random')" $'[]\nfalse'
        assert_equal "$(lanltrace report "$mpi.independent" --format json | jq -c "$kinds")" '["independent-mpi-io","small-requests"]'
    done
}

@test "lines outlast the program, stay out of the library calls, and can be turned off" {
    cp "$WORKLOADS/lines" program
    lanltrace -o run -- ./program few
    rm program
    assert_equal "$(sites run 'select(.bytes > 0) | .site')" "$(line flush)"
    run -1 lanltrace calls run
    lanltrace --no-io-sites -o off -- "$WORKLOADS/lines" few
    assert_equal "$(lanltrace report off --format json | jq -c '[.io_sites, .io_without_site.bytes]')" '[[],15]'
}
