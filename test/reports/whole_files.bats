#!/usr/bin/env bats
# Whatever is killed or run twice, a file is whole or absent.
load ../support/helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    "$TOOLS/make_run" run 2 100000
    lanltrace finish run
    whole=$(checksums)
}

checksums() {
    cksum run/SUMMARY run/*.{trace,summary,out}
}

# kill_while_writing DIRECTORY COMMAND...
kill_while_writing() {
    run -137 strace -o /dev/null -e trace=write -e inject=write:signal=KILL:when=2 "${@:2}"
    compgen -G "$1/.lanltrace-draft.*"
}

@test "several finishes at once give the same files as one" {
    local pids=() pid
    for _ in 1 2 3; do
        lanltrace finish run 3>&- &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid"; done
    assert_equal "$(checksums)" "$whole"
}

@test "a killed finish leaves the files as they were, and the next clears up" {
    kill_while_writing run lanltrace finish run
    assert_equal "$(checksums)" "$whole"
    lanltrace finish run
    assert_equal "$(find run -name '.*')" ""
}

@test "a killed export leaves the old output, or none" {
    echo old >old.csv
    kill_while_writing . lanltrace export run -o old.csv
    kill_while_writing . lanltrace export run -o new.csv
    assert_equal "$(cat ./*.csv)" old
}

@test "an output that does not fit leaves the old one, through a link too" {
    echo old >old.csv
    ln -s old.csv link.csv
    run -1 prlimit --fsize=100000 lanltrace export run -o link.csv
    assert_equal "$output" "lanltrace: cannot write link.csv: File too large"
    assert_equal "$(cat old.csv; find . -name '.lanl*')" old
    lanltrace export run -o link.csv
    assert_equal "$(readlink link.csv) $(wc -l <old.csv)" "old.csv 200001"
}

@test "SUMMARY is written although a .trace is past ulimit -f" {
    run -0 prlimit --fsize=500000 lanltrace -o limited -- dd if=/dev/zero of=/dev/null count=10000 status=none
    grep -x 'trace: *complete' limited/SUMMARY
    grep '^note: *1 .trace or .out file is left out' limited/SUMMARY
    assert_equal "$(find limited -name '*.trace' -o -name '.lanl*')" ""
}
