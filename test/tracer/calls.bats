#!/usr/bin/env bats
# --calls, --count-calls and `lanltrace calls`, on a plain library.
# shellcheck disable=SC2016 # jq's variables
load ../support/helpers
load ../support/engines

CALLS=$BUILT/test/workloads/calls
export ASAN_OPTIONS=detect_leaks=0

# sites RUN: the ssv list, without directories.
sites() {
    lanltrace calls "$1" --format ssv "${@:2}" | sed 's|;/[^;]*/|;|'
}

line() {
    marked_line workloads/calls/callers.c "$1"
}

# check_sites SCENARIO EXPECTED: logged and counted, with the output of an untraced run.
check_sites() {
    local option
    for option in --calls --count-calls; do
        lanltrace "$option" 'callee_.*|compressBound' -o "run$option" -- "$CALLS/callers" "$1" >output
        assert_equal "$(cat output)" "$("$CALLS/callers" "$1")"
        assert_equal "$(sites "run$option" | grep -F "${2%%;*};")" "$2"
        grep -qx 'trace: *complete' "run$option/SUMMARY"
    done
    assert_equal "$(events run--count-calls 'select(.site)')" ""
}

@test "arguments and results of every kind pass, however the program is linked" {
    for program in callers{,.no_plt,.no_pie,.asan}; do
        lanltrace --calls 'callee_.*' -o "$program" -- "$CALLS/$program" values >output
        assert_equal "$(cat output)" $'-1\n77.75\n244650\n2 1 1.5'
        assert_equal "$(events "$program" 'select(.site) | .call' | xargs)" \
            "callee_add callee_mix callee_sum callee_swap callee_halve"
        assert_equal "$(events "$program" 'select(.call == "callee_add" or .call == "callee_sum") | .ret')" \
            $'-1\n244650'
    done
}

@test "the environment, the descriptors and the system calls are as without --calls" {
    describe='env | grep -v ^_=; ls /proc/self/fd'
    assert_equal "$(lanltrace --calls 'malloc|str.*' -o shell -- sh -c "$describe" 3>&- 4>&-)" "$(sh -c "$describe" 3>&- 4>&-)"
    lanltrace --calls 'callee_.*' -o with -- "$CALLS/callers" nests
    lanltrace -o without -- "$CALLS/callers" nests
    on_files='select(.site == null and .path) | [.call, .path, .offset, .bytes]'
    assert_equal "$(events with "$on_files")" "$(events without "$on_files")"
}

@test "each system call is attributed to the library call around it, under every engine" {
    for engine in "${ENGINES[@]}"; do
        trace_with "$engine" --calls 'callee_.*' -- "$CALLS/callers" nests
        assert_equal "$(events "$engine.run" 'select(.site or .op == "write") | "\(.call) \(.bytes) \(.within)"' | uniq -c | xargs -L 1)" \
            "$(yes $'1 callee_apply null null\n1 callee_write null callee_apply\n50 write 2 callee_write\n1 write 3 callee_apply\n1 write 1 null' | head -100)"
    done
    assert_equal "$(grep -m 2 -h callee_write auto.run/*.trace | sed -E "s/^[0-9 .]+//; s/ +/ /g; s/<0[.0-9]+>/<T>/; s|/[^ <]*/||; s/:[0-9]+//")" \
        'callee_write(...) = 100 <T> at callers.c in callee_apply
write(3<data>, ""... /* at 0 */, 2) = 2 <T> in callee_write'
    assert_equal "$(sed -n '/^LIBRARY/,/^$/p' auto.run/*.summary | awk '/^callee/ { print $1, $2 }')" $'callee_apply 20\ncallee_write 20'
    assert_equal "$(lanltrace report auto.run --format json | jq -c '.library_io[] | [.function, .calls, .writes, .bytes_written]' | sort)" \
        $'["callee_apply",20,1020,2060]\n["callee_write",20,1000,2000]'
}

@test "threads" { check_sites threads "callee_add;$(line often);80000"; }

@test "a child forked inside a call has its own counts" {
    check_sites children "callee_add;$(line often);3210"
    assert_equal "$(grep -h ^callee_add run--calls/*.summary | awk '{ print $2 }' | sort -n | xargs)" "200 3010"
}

@test "longjmp ends the calls that it leaves" {
    check_sites jumps "callee_apply;$(line jumps);1000"
    assert_equal "$(events run--calls 'select(.site) | [.call, .ret, .duration_ns >= 0, .within]' | uniq -c | xargs -L 1)" \
        $'1000 [callee_apply,null,true,null]\n1 [callee_add,1000,true,null]'
}

@test "user-level threads keep their returns" {
    check_sites switches "callee_apply;$(line task);900"
    assert_equal "$(events run--calls 'select(.site) | .ret' | sort | uniq -c | xargs)" "300 1 300 2 300 3"
}

@test "a size that is not known is not 0" {
    lanltrace --count-calls callee_add -o run -- "$CALLS/callers" tail
    assert_equal "$(lanltrace calls run --format json | jq -c '.sites[] | [.bytes, .unsized_calls]')" '[null,2]'
    lanltrace calls run | grep -E 'callee_add +2 +unknown '
}

@test "a library that is loaded again and again" { check_sites loads "compressBound;$(line bound);30"; }
@test "a call that the compiler made a jump keeps its own line" { check_sites tail "callee_add;$(line tail);2"; }

@test "exceptions and cancellation pass through" {
    run -0 --separate-stderr lanltrace --calls 'callee_.*' -o run -- "$CALLS/thrower"
    assert_equal "$output" $'destroyed\n300'
    assert_equal "$(events run 'select(.site) | "\(.call) \(.ret != null) \(.within)"' | sort | uniq -c | xargs -L 1)" \
        $'300 callee_add true null\n301 callee_apply false null'
}

@test "calls from a storm of signal handlers" {
    lanltrace --calls callee_add -o run --no-text -- "$CALLS/callers" signals >counts
    read -r outside inside <counts
    assert_equal "$(sites run)" "callee_add;$(line often);$outside"$'\n'"callee_add;$(line handler);$inside"
    assert_equal "$(lanltrace export run --call callee_add | wc -l)" $((outside + inside))
}

@test "every function of every library can be counted at once" {
    run -3 --separate-stderr lanltrace --count-calls '.*' -o run -- bash -c 'echo "$(echo abc | wc -c)"; exit 3'
    assert_equal "$output" 4
    assert_equal "$(lanltrace calls run --format ssv | grep '^fork;' | awk -F ';' '{ sum += $3 } END { print sum }')" 3
    for regex in '.*' _ZNSt6thread4joinEv 'callee_add|_ZNSt6thread4joinEv'; do
        rm -rf other
        assert_equal "$(lanltrace --count-calls "$regex" -o other -- "$CALLS/thrower")" $'destroyed\n300'
    done
}

@test "SUMMARY counts the exported events, with and without the text" {
    lanltrace --calls 'callee_.*' -o run --no-text -- "$CALLS/callers" threads
    count=$(lanltrace export run | wc -l)
    grep -x "events: *$count" run/SUMMARY
    lanltrace finish run
    grep -x "events: *$count" run/SUMMARY
    assert_equal "$(lanltrace report run --format json | jq .events)" "$count"
}

@test "lines outlast the program, and anonymize hides them" {
    cp "$CALLS/callers" "$CALLS/libcallee.so" .
    lanltrace --calls 'callee_.*' -o run -- ./callers threads
    rm callers
    assert_equal "$(sites run)" "callee_add;$(line often);80000"
    lanltrace anonymize run -o public
    assert_equal "$(lanltrace calls public --format json | jq -c '[.sites[].calls]')" "[80000]"
    "$TOOLS/unpack_frames" public/records/*.frames >unpacked
    run -1 grep -rlaE 'callee|callers' public unpacked
}

@test "what matched nothing, or cannot be traced, is reported" {
    run -0 lanltrace --calls callee --count-calls 'callee_add' -o run -- "$CALLS/callers" values
    assert_equal "$(grep matched <<<"$output")" \
        "lanltrace: --calls 'callee' matched no library function that the job called; it must match a whole name in a shared library"
    run -0 lanltrace --calls pwrite -o static -- "$WORKLOADS/io_loop.static" pwrite data 4096 1
    assert_contains "$(cat static/SUMMARY)" "not all library calls could be traced: $(realpath "$WORKLOADS/io_loop.static") (it is not a dynamically linked"
    run -2 lanltrace --calls 'MPI_(' -o bad -- true
    assert_equal "$output" 'lanltrace: --calls: "MPI_(": missing closing parenthesis at column 6'
    [ ! -e bad ]
    lanltrace -o plain -- true
    run -1 lanltrace calls plain
    assert_contains "$output" "trace the job again with --calls 'MPI_.*'"
}
