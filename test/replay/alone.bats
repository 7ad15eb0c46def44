#!/usr/bin/env bats
# `lanltrace replay` with no launcher.
# shellcheck disable=SC2016,SC2154 # $here belongs to jq, and bats sets stderr
load ../support/helpers
load ../support/replay

# trace_job COMMAND...
trace_job() {
    mkdir -p job
    (cd job && lanltrace -o ../run --no-text -- "$@" >/dev/null)
}

# replays_alike COMMAND...: with its computing time and without.
replays_alike() {
    local speed
    trace_job "$@"
    for speed in "" --fast; do
        rm -rf again copy
        run --separate-stderr -0 lanltrace -o again --no-text -- timeout 60 lanltrace replay run --into copy $speed
        assert_equal "$(grep 'another result' <<<"$stderr")" ""
        same_as_job
    done
}

# calls_on RUN DIRECTORY JQ: of the calls there, in order.
calls_on() {
    events "$1" "select(.path // \"\" | startswith(\"$2/\")) | $3"
}

@test "transfers keep their offsets and sizes, and opens their flags" {
    replays_alike "$WORKLOADS/replayed" offsets
    local shown='select(.flags or (.call | test("sync|trunc"))) | [.call, .flags, .length] | join(" ")'
    assert_equal "$(calls_on again "$PWD/copy$PWD/job" "$shown")" "$(calls_on run "$PWD/job" "$shown")"
}

@test "names are made, moved, linked and removed as they were" {
    replays_alike "$WORKLOADS/replayed" names
    assert_equal "$(files_in "copy$PWD/job")" $'done d\ndone/kept 3000'
    assert_equal "$(calls_on again "$PWD/copy$PWD/job" '.errno // empty')" $'EEXIST\nENOENT'
}

@test "what the job found is made first, under its first name, and does not compress" {
    mkdir -p job/old
    truncate -s 300000 job/old/input
    truncate -s 5000 job/old/moved
    truncate -s 70 job/old/log
    truncate -s 1T job/old/seen
    replays_alike "$WORKLOADS/replayed" inputs
    assert_contains "$stderr" "this needs 297.9 KiB in copy, with 297.9 KiB for 4 files that the job found there"
    [ "$(gzip <"copy$PWD/job/new/input" | wc -c)" -gt 300000 ]
}

@test "a file that something else made during the job appears in time" {
    mkdir job
    (wait_until test -e job/asked && echo 12345 >job/new && mv job/new job/late) 3>&- &
    replays_alike sh -c 'test -e late; : >asked; until test -e late; do sleep 0.02; done; cat late'
}

@test "threads and processes are the run's, and share its descriptors" {
    replays_alike "$WORKLOADS/replayed" family
    local counts='"\(map(.pid) | unique | length) processes, \(map(.tid) | unique | length) threads"'
    assert_equal "$(calls_on again "$PWD/copy$PWD/job" 'select(.op)' | jq -rs "$counts")" "101 processes, 105 threads"
}

@test "locks are taken in the job's order" {
    replays_alike "$WORKLOADS/replayed" locks
    assert_equal "$(calls_on again "$PWD/copy$PWD/job" 'select(.call == "flock" or .command) | "\(.command) \(.ret)"' | sort | uniq -c | tr -s ' ')" \
        $' 100 F_SETLK 0\n 100 F_SETLKW 0\n 4 null 0'
}

@test "requests of libaio go in the job's batches" {
    replays_alike "$WORKLOADS/replayed" requests
    assert_equal "$(events again 'select(.call | test("io_(submit|getevents)")) | "\(.call) \(.ret)"' | sort | uniq -c | tr -s ' ')" \
        $' 4 io_getevents 8\n 32 io_submit 8'
}

@test "requests of io_uring keep their depth" {
    "$WORKLOADS/uring" available || skip "this kernel has no io_uring"
    replays_alike fio --name=job --filename=data --ioengine=io_uring --iodepth=4 --rw=randwrite --size=256k
    assert_equal "$(calls_on again "$PWD/copy$PWD/job" 'select(.op) | .request' | uniq -c | tr -s ' ')" " 64 writev"
    assert_equal "$(lanltrace report again --format json | jq .async.greatest_depth)" 4
}

@test "a file with no name has one only while it is open" {
    trace_job "$WORKLOADS/replayed" unnamed
    run -0 lanltrace replay run --into copy
    assert_contains "$output" "this needs 1.1 KiB in copy"
    assert_equal "$(files_in "copy$PWD/job")" "named 123"
}

@test "a lock covers the job's bytes, and a question about one is what the job asked" {
    replays_alike "$WORKLOADS/replayed" lock_ranges
    assert_equal "$(lanltrace export again --format text | grep -o '/job/f>, F_.*}' | uniq -c | tr -s ' ')" \
        " 1 /job/f>, F_SETLK, {l_type=F_WRLCK, l_whence=SEEK_SET, l_start=90, l_len=4}
 1 /job/f>, F_SETLK, {l_type=F_RDLCK, l_whence=SEEK_SET, l_start=75, l_len=5}
 50 /job/f>, F_GETLK, {l_type=F_WRLCK, l_whence=SEEK_SET, l_start=1, l_len=2}"
}

@test "appends that race make a file of the job's size" {
    mkdir job
    echo old >job/old
    trace_job bash -c 'for file in new old; do (for i in 1 2 3 4; do seq 50000 & done; wait) >>$file; done'
    lanltrace replay run --into copy --fast
    assert_equal "$(files_in "copy$PWD/job")" $'new 1155576\nold 1155580'
}

@test "an anonymised run, and runs of format 1, are replayed too" {
    trace_job "$WORKLOADS/replayed" names
    lanltrace anonymize run -o public
    run -0 lanltrace replay public --into copy --fast
    assert_equal "$(grep 'another result' <<<"$output")$(find copy -type f -printf '%s\n')" 3000

    local old=$ROOT/test/runs/format-1-hosts
    run -0 lanltrace -o again -- lanltrace replay "$old" --into old --fast
    assert_contains "$output" "this run has format 1"
    assert_equal "$(transfers again "$PWD/old/tmp/example/data")" "$(transfers "$old" /tmp/example/data)"
}

@test "links, devices and .. lead nowhere outside the directory" {
    mkdir outside
    echo precious >outside/file
    trace_job sh -c 'ln -s "$0/outside" door; ln -s ../../.. up; echo 1 >door/made; echo 22 >>door/../outside/file
        mkfifo pipe; mv door/made door/moved; chmod 4777 door/moved; echo 333 >/dev/null; rm door/moved' "$PWD"
    local before
    before=$(find outside job -printf '%p %s %m %T@\n')
    lanltrace -o again -- lanltrace replay run --into copy --fast
    assert_equal "$(find outside job -printf '%p %s %m %T@\n')" "$before"
    assert_equal "$(files_in "copy$PWD")" $'job d\njob/door l\njob/pipe 0\njob/up l\noutside d\noutside/file 12'
    assert_equal "$(find copy -type l -printf '%l\n' | uniq)" .
    assert_equal "$(events again 'select(.op == "write" and (.path | startswith("/")) and (.path | startswith("\($here)/copy/") | not)) | .path' |
        grep -v "^$BATS_RUN_TMPDIR/bats\|^/dev/")" ""
}

@test "what the replay will lack is named before it starts" {
    mkdir job
    (cd job && lanltrace -o ../run --filter 'openat|pwrite64|mmap' -- "$WORKLOADS/replayed" details)
    run --separate-stderr -0 lanltrace replay run --into copy
    assert_equal "$stderr" "lanltrace: this run is incomplete, and so is its replay:
lanltrace:   the job was traced with a filter, so the run has only the calls that it selects
lanltrace: these calls on the app's files cannot be replayed, and count as computing:
lanltrace:   mmap, and what was read or written through it: 1
lanltrace: replaying 2 calls of 1 thread in 1 rank
lanltrace: this needs 10 bytes in copy"
}

@test "the phases of the report are listed beside the replay's" {
    trace_job "$WORKLOADS/replayed" long_pause
    run --separate-stderr -0 lanltrace replay run --into copy --fast
    assert_equal "$(sed -E 's/[0-9.]+ ?(.?s|.iB.s|bytes.s|x)\b/N/g' <<<"$output" | tr -s ' ')" \
        " phase start read written original bandwidth replay bandwidth ratio
 1 N 0 1 byte N N N N N
 2 N 0 8.0 KiB N N N N N

original: N
replay: N, without the computing"
}

@test "a wrong directory or command line is refused, and nothing is left" {
    trace_job "$WORKLOADS/replayed" offsets
    run -1 lanltrace replay run --into job
    assert_equal "$output" "lanltrace: job is not empty; a replay needs a new or empty directory"
    run -1 lanltrace replay run --into job/log
    assert_equal "$output" "lanltrace: cannot replay into job/log: Not a directory"
    run -1 lanltrace replay none --into copy
    assert_equal "$output" "lanltrace: none is not a run directory: it has no records/job.json"
    [ ! -e copy ]
    run -2 lanltrace replay run
    assert_contains "$output" "usage: lanltrace replay RUN --into DIR"
}

@test "a limit on the size of files, a killed player and a signal each end it with the cause" {
    trace_job sh -c 'echo >first; sleep 2; head -c 300000 /dev/zero >second'
    run -1 bash -c 'ulimit -f 200; exec lanltrace replay run --into limited --fast'
    assert_equal "${lines[-1]}" "lanltrace: cannot write limited$PWD/job/second: File too large"

    local victim status
    for victim in player leader; do
        lanltrace replay run --into "$victim" 2>errors 3>&- &
        wait_until test -s "$victim$PWD/job/first"
        if [ "$victim" = player ]; then pkill -KILL -n -P "$(pgrep -P $!)"; else kill -TERM $!; fi
        status=0
        wait $! || status=$?
        echo "$status $(tail -n 1 errors) $(ls -A "$victim")" >>endings
    done
    assert_equal "$(<endings)" "1 lanltrace: rank 0: a process of the replay was ended by signal 9 (Killed) tmp
1 lanltrace: the replay was ended by signal 15 (Terminated) tmp"
}
