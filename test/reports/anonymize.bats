# `lanltrace anonymize`: no name survives, and every number does.
load ../support/helpers

# Every byte of a run, its file names and decompressed records included.
contents() {
    (cd "$1" && find . && find . -type f -exec cat {} +)
    "$TOOLS/unpack_frames" "$1"/records/*.frames
}

# The report without its names and the sentences that quote them.
numbers() {
    lanltrace report "$1" --format json |
        jq 'del(.command, .findings[].evidence, .io_sites) | .notes |= length
            | del(.. | objects | .path, .final_path, .host, .mount, .site, .directory, .program) | del(.by_pattern[].pattern)'
}

calls() {
    events "$1" '(.path, .new_path) |= (. // "" | gsub("[^/]+"; "x")) | del(.program, .host)'
}

trace_secrets() {
    mkdir SECRET-project
    cp "$WORKLOADS/habits" SECRET-project/SECRET-program
    printf '# SECRET-comment\n.*\n' >SECRET-filter
    (cd SECRET-project && lanltrace -o ../run --no-skew --filter-file ../SECRET-filter -- \
        ./SECRET-program confides SECRET-argument --option=SECRET-value)
}

@test "no original string is in the copy" {
    trace_secrets
    mkdir run/crash
    echo SECRET | tee run/crash/stacks run/records/later.json run/SECRET-notes
    lanltrace anonymize run -o copy
    contents copy >everything

    # Each word of each path, host and argument. Those that any run has, such as "error", prove nothing.
    "$TOOLS/make_run" blank 1 1
    lanltrace finish blank
    {
        events run '.path, .new_path, .host | values'
        jq -r '.command[], .directory, .host, .filter, .id' run/records/job.json
        jq -r '.[].point' run/records/mounts.json
        id -un
    } | tr -s '/ ' '\n' | grep -aE '^.{5,}$' | grep -aE '[aeiouAEIOU]' | sort -u >originals
    grep -aoFf originals <(contents blank) <(jq -r '.[].type' run/records/mounts.json) <(events run .call) \
        <(printf '%s\n' system other) -h | sort -u >common
    grep -avxFf common originals >secrets
    assert_equal "$(grep -ac SECRET secrets)" 10
    assert_equal "$(contents run | grep -aoFf secrets | grep -a SECRET | sort -u | wc -l)" 9 # JSON respells the tenth
    assert_equal "$(grep -aoFf secrets everything | sort -u)" ""

    # Also as a number, in either byte order or as text.
    assert_equal "$(grep -aoE 'SECRET|TERCES|544552434553|92656597091667|\(3<[^>]*>, 3133[78]' everything)" ""
    assert_equal "$(cd copy && find . -type f | sed -E 's/[a-z]{8}[0-9]*\.[0-9]+\./HOST.PID./' | LC_ALL=C sort)" \
        "$(printf './%s\n' HOST.PID.{out,summary,trace} SUMMARY records/{all.frames,job.json,mounts.json,set-apart.json,sites.json} timing)"
    assert_equal "$(cat copy/*.out)" ""
    assert_equal "$(stat -c %a copy)" 700
}

@test "users and groups get stand-ins" {
    lanltrace -o run --filter 'fchownat|geteuid' -- sh -c 'touch f; chown 31337:31338 f; chown 31337 f; id -u' || :
    lanltrace anonymize run -o copy
    assert_equal "$(grep -ho ', [-0-9]*, [-0-9]*, 0)' copy/*.trace | sort)" $', 100001, -1, 0)\n, 100001, 100002, 0)'
    assert_equal "$(events copy 'select(.call == "geteuid") | .ret' | sort -u)" 100000
}

@test "an MPI job's report and calls keep their numbers" {
    timeout 100 lanltrace -o run mpirun.mpich -n 3 sh -c \
        "for habit in own_files odd_records polls shares_memory; do $WORKLOADS/habits \$habit; done"
    lanltrace anonymize run -o copy --no-text
    assert_equal "$(numbers copy)" "$(numbers run)"
    assert_equal "$(numbers copy | jq -c '[.files[].pattern]')" '["n-n","n-n","n-n","n-1-strided"]'
    assert_equal "$(calls copy)" "$(calls run)"
    assert_equal "$(events copy .path | sort -u | wc -l)" "$(events run .path | sort -u | wc -l)"
    assert_equal "$(find copy -name '*.trace')" ""

    lanltrace anonymize copy -o second
    assert_equal "$(numbers second)" "$(numbers run)"
}

@test "each copy has a key of its own" {
    "$TOOLS/make_run" run 2 1
    lanltrace anonymize run -o one
    lanltrace anonymize run -o two
    assert_equal "$({ events one .path && events two .path; } | sort -u | grep -cE '^(/[a-z]{8}){3}[01]$')" 4
}

@test "the copy of a damaged run is as incomplete" {
    "$TOOLS/make_run" run 2 30000
    printf rubbish | dd of=run/records/all.frames bs=1 seek=20000 conv=notrunc status=none
    run -0 lanltrace anonymize run -o copy
    assert_contains "$output" "rank 0: 1 frame of records lost"
    assert_contains "$output" "the run is in copy, but it is incomplete"
    assert_equal "$(numbers copy | jq 'del(.missing)')" "$(numbers run | jq 'del(.missing)')"
}

@test "anonymize overwrites nothing, and needs a run and a place" {
    "$TOOLS/make_run" run 1 1
    before=$(contents run | cksum)
    run -1 lanltrace anonymize run -o run
    assert_contains "$output" "not empty"
    assert_equal "$(contents run | cksum)" "$before"
    run -2 lanltrace anonymize run
    assert_equal "$output" "lanltrace: anonymize needs a directory for the copy: -o NEW"
    run -1 lanltrace anonymize . -o copy
    assert_contains "$output" "is not a run directory"
    [ ! -e copy ]
}
