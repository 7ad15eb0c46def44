#!/usr/bin/env bats
# Runs that other versions of lanltrace wrote. The stored ones are never written again.
# shellcheck disable=SC2154 # bats sets stderr
load ../support/helpers

export TZ=UTC

# opens_whole NAME: from its records alone come the files and events that its writer gave.
opens_whole() {
    local stored=$ROOT/test/runs/$1 file format
    mkdir run
    cp -r "$stored/records" run
    run --separate-stderr -0 lanltrace export run
    assert_equal "$(without_later_fields <<<"$output")$stderr" "$(without_later_fields <"$stored.jsonl")"
    lanltrace finish run
    for file in "$stored"/{SUMMARY,timing,*.trace}; do
        assert_equal "$(<"run/${file##*/}")" "$(<"$file")"
    done
    for format in text json html; do
        lanltrace report run --format "$format" | grep -q /tmp/example/data/shared
    done
    lanltrace anonymize run -o copy
    local kept='[.rank, .call, .start_ns, .offset, .bytes]'
    assert_equal "$(events copy "$kept")" "$(events run "$kept")"
}

@test "format 1, from three hosts whose clocks differ" { opens_whole format-1-hosts; }
@test "format 2" { opens_whole format-2; }
@test "format 2, with renamed files and inner worlds" { opens_whole format-2-worlds; }

@test "format 2 from aarch64, with its flags and library calls, and its replay" {
    opens_whole format-2-aarch64
    assert_equal "$(lanltrace export run)" "$(<"$ROOT/test/runs/format-2-aarch64.jsonl")"
    assert_contains "$(cat run/*.trace)" '"data", O_RDONLY|O_NOFOLLOW|O_DIRECTORY) = '
    assert_equal "$(events run 'select(.bytes == 100) | [.call, .peer, .tag, .site] | join(" ")' | sort)" \
        "$(printf 'MPI_Sendrecv_replace %s 7 /tmp/example/exchange.c:19\n' 0 1)"
    lanltrace -o again -- lanltrace replay run --into elsewhere --fast
    local moved='select(.op and (.path | endswith("/data/shared"))) | "\(.op) \(.offset) \(.bytes)"'
    assert_equal "$(events again "$moved" | sort)" "$(events run "$moved" | sort)"
    assert_equal "$(stat -c %s elsewhere/tmp/example/data/shared)" 163840
}

@test "format 1, of a job that crashed" {
    mkdir crashed
    cp -r "$ROOT"/test/runs/format-1-crash/{records,crash.txt} crashed
    lanltrace finish crashed
    cmp crashed/crash.txt "$ROOT/test/runs/format-1-crash/crash.txt"
    opens_whole format-1-crash
}

@test "a new run has format 2, and names its machine even when anonymised" {
    lanltrace -o run -- true
    lanltrace anonymize run -o copy
    assert_equal "$(jq -r '"\(.format) \(.machine)"' {run,copy}/records/job.json)" "2 $(uname -m)"$'\n'"2 $(uname -m)"
}

# later_run kinds|fields
later_run() {
    local note="$2 that this lanltrace does not know were skipped; a newer one reads them" command
    "$TOOLS/make_later_run" run "$1"
    for command in export "export --format text" report "anonymize -o copy"; do
        # shellcheck disable=SC2086 # a command and its options
        run --separate-stderr -0 lanltrace $command run
        assert_contains "$stderr" "lanltrace: $note"
    done
    assert_equal "$(events run '[.call, .start_ns, .path]')" '["fsync",1000,"/a"]
["fsync",3100,"/b"]
["fsync",4200,"/b"]'
    lanltrace finish run
    assert_equal "$(grep -E '^(trace|note):' run/SUMMARY | tr -s ' ')" "trace: complete"$'\n'"note: $note${3:+$'\n'$3}"
}

@test "kinds of record from a later lanltrace are skipped, and every command says so" {
    later_run kinds "kinds of record" \
        "note: rank 0: a note that this lanltrace does not know was skipped; a newer one reads it"
}

@test "so are its fields" { later_run fields "fields of records"; }
