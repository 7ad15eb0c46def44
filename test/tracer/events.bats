#!/usr/bin/env bats
# What is logged: exact events under every engine, and agreement with strace.
# shellcheck disable=SC2016 # jq and sh expand these
load ../support/helpers
load ../support/engines

@test "offsets follow reads, writes and seeks, past 4 GiB too" { check_stated_events offsets seeks; }
@test "a static program gives the same events" { check_stated_events offsets.static seeks; }
@test "duplicated descriptors share an offset" { check_stated_events offsets duplicates; }
@test "appends have the offset that the kernel chose" { check_stated_events offsets appends; }
@test "a forked child moves its parent's offset" { check_stated_events offsets forks; }
@test "descriptors cross exec unless marked" { check_stated_events offsets execs; }
@test "vectored calls" { check_stated_events offsets vectors; }
@test "runs of like calls keep each offset and size" { check_stated_events offsets repeats; }
@test "copies give an event for each side" { check_stated_events offsets copies; }
@test "FIFOs and devices have no offset" { check_stated_events offsets streams; }
@test "a reused or received descriptor has its own name" { check_stated_events offsets reuse; }
@test "closing every descriptor does no harm" { check_stated_events offsets closes_everything; }
@test "paths are joined to the working directory or dirfd" { check_stated_events paths directories; }
@test "threads share a working directory and children do not" { check_stated_events paths shared_directory; }
@test "metadata, lock, sync and mapping calls" { check_stated_events paths metadata; }
@test "bad pointers fail as they do untraced" { check_stated_events paths bad_pointers; }
@test "calls through syscall(2), an untraced clone among them" { check_stated_events paths shared_site; }
@test "asynchronous requests take their bytes from their completions" { check_stated_events unseen aio; }

@test "an inherited descriptor has its name and position" {
    for engine in "${ENGINES[@]}"; do
        mkdir "$engine"
        { printf 12345 >&7 && trace_with "$engine" -- "$WORKLOADS/offsets" inherited; } 7>"$engine/given"
        assert_equal "$(local_events "$engine")" "$(cat "$engine.stdout")"
    done
}

@test "racing writes have their true offset or none" {
    for engine in plain auto; do
        trace_with "$engine" -- "$WORKLOADS/crowds" one_file
        events "$engine.run" 'select(.call == "write" and (.path | endswith("/shared"))) | "\(.tid) \(.offset)"' |
            awk '{ print $1, count[$1]++, $2 }' >logged
        assert_equal "$(wc -l <logged)" 6001
        assert_equal "$(tail -n 1 logged | cut -d' ' -f3)" 48000
        assert_equal "$(head -n 6000 logged | grep -v null | grep -vxFf "$engine.stdout")" ""
    done
}

# strace_calls FILE: "call result" lines, with addresses and process ids left out.
strace_calls() {
    sed -nE 's/^[0-9]+ +([0-9.]+ )?([a-z_0-9]+)\(.*\) += (-1 [A-Z]+|0x|[0-9]+).*/\2 \3/p' "$1"
}

@test "the trace agrees with strace, call for call" {
    mkdir -p tree/sub && seq 30000 >tree/numbers && echo text >tree/sub/note && ln -s numbers tree/link
    local selected command=(tar -cf ../archive.tar -C .. tree)
    selected=$(lanltrace filter >default && lanltrace filter --filter-file default | sed 's/^/?/' | paste -sd,)
    mkdir strace
    touch archive.tar
    (cd strace && strace -f -o ../strace.txt -e "trace=$selected" "${command[@]}" >../strace.stdout) 3>&- 4>&-
    [ "$(strace_calls strace.txt | wc -l)" -gt 100 ]
    for engine in "${ENGINES[@]}"; do
        trace_with "$engine" --sockets -- "${command[@]}"
        assert_equal "$(strace_calls "$engine.run"/*.trace)" "$(strace_calls strace.txt)"
    done
}

@test "calls that are not logged are counted as strace counts them" {
    # On aarch64, the dynamic linker's calls depend on the addresses that it is given.
    program=$WORKLOADS/$(on_cpu crowds crowds.static)
    mkdir strace
    (cd strace && strace -f -o ../strace.txt "$program" fills_ring)
    sed -nE 's/^[0-9]+ +([a-z_0-9]+)\(.*/\1/p' strace.txt | grep -vx openat | sort | uniq -c |
        awk '{ print $2, $1 }' >expected
    for engine in ptrace auto eager; do
        trace_with "$engine" --filter openat -- "$program" fills_ring
        assert_equal "$(sed '1,/UNCAPTURED/d' "$engine.run"/*.summary | awk '{ print $1, $2 }' | sort)" "$(cat expected)"
        assert_equal $(($(route_count "$engine" "fast path") + $(route_count "$engine" "ptrace stops"))) \
            "$(grep -c '^[0-9]* *[a-z]' strace.txt)"
    done
}

@test "both engines decode every argument alike" {
    for scenario in offsets/vectors offsets/copies paths/metadata paths/directories paths/bad_pointers; do
        rm -rf ptrace* eager*
        for engine in ptrace eager; do
            trace_with "$engine" --path "/$engine/" -- "$WORKLOADS/${scenario%/*}" "${scenario#*/}"
            sed -E "s/^[0-9]+ +[0-9.]+ //; s/ <[0-9.]+>$//; s/0x[7f][0-9a-f]{11}|pipe:.[0-9]+/ANY/; s|/$engine|/DIR|g" \
                "$engine.run"/*.trace >"$engine.txt"
        done
        grep -q '/DIR/' ptrace.txt
        assert_equal "$(cat eager.txt)" "$(cat ptrace.txt)"
    done
}

@test "offsets stay right when the filter leaves out the calls that move them" {
    for engine in "${ENGINES[@]}"; do
        trace_with "$engine" --filter write -- "$WORKLOADS/offsets" seeks
        assert_equal "$(local_events "$engine")" "$(grep '^write ' "$engine.stdout")"
    done
}

@test "--path keeps the calls on matching files and counts the rest" {
    for engine in ptrace eager; do
        trace_with "$engine" --path "$engine/b\$" -- "$WORKLOADS/offsets" duplicates
        assert_equal "$(events "$engine.run" .call | xargs)" "openat $(with_own_calls dup2) write"
        assert_equal "$(uncaptured_count "$engine" dup3)" 1
    done
    trace_with auto --path '/g$' -- "$WORKLOADS/paths" directories
    assert_equal "$(events auto.run .call)" "$(with_own_calls rename)"
}

@test "sockets are logged only when asked for" {
    local on_sockets='select(.path // "" | startswith("socket:")) | .call'
    trace_with eager -- "$WORKLOADS/offsets" reuse
    assert_equal "$(events eager.run "$on_sockets")" ""
    trace_with auto --sockets -- "$WORKLOADS/offsets" reuse
    assert_equal "$(events auto.run "$on_sockets")" write
    trace_with plain --filter 'write|sendmsg' -- "$WORKLOADS/offsets" reuse
    assert_equal "$(events plain.run "$on_sockets")" sendmsg
}

@test ".out copies stdout through dup, writev, children and copies, whatever the filter" {
    seq 20000 >numbers
    for engine in "${ENGINES[@]}"; do
        trace_with "$engine" --filter fsync -- sh -c 'echo one; exec 5>&1; echo no >elsewhere; echo two >&5; exec cat ../numbers'
        assert_equal "$(cat "$engine.run"/*.out)" "$(printf 'one\ntwo\n'; cat numbers)"
        cmp "$engine.stdout" "$engine.run"/*.out
    done
}

@test "what cannot be seen runs unharmed and is named in SUMMARY" {
    trace_with plain -- "$WORKLOADS/unseen" mapped
    assert_equal "$(cat plain/mapped.dat)" mmmmm
    assert_contains "$(cat plain.run/SUMMARY)" "$PWD/plain/mapped.dat"
    trace_with auto -- "$WORKLOADS/unseen" debugger
    assert_contains "$(cat auto.run/SUMMARY)" ptrace
    trace_with eager -- sh -c '"$0" children && echo 12345678 >last' "$WORKLOADS/crowds.32bit"
    assert_equal "$(find eager -type f -size 400c | wc -l) $(local_events eager | grep '^write')" "60 write last write 0 9"
    assert_contains "$(cat eager.run/SUMMARY)" 32-bit
}

@test "a setuid program is named in SUMMARY" {
    [ -u /usr/bin/passwd ] || skip "no setuid program here"
    trace_with auto -- /usr/bin/passwd --help
    assert_contains "$(grep -i -A1 setuid auto.run/SUMMARY)" /usr/bin/passwd
}
