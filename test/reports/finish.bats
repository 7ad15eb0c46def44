# `lanltrace finish` and `lanltrace export`, and the text of a run.
# shellcheck disable=SC2016 # $here belongs to jq
load ../support/helpers

stored_run() {
    cp -r "$ROOT/test/runs/format-1" run
    chmod -R u+w run
    frames=$(echo run/records/*.frames)
}

# The calls after the workload's first, without what differs from run to run or is our own addition.
comparable_lines() {
    sed -E -e '1,/sync_file_range\(-1/d' -e '/exit_group/d' -e 's/^[0-9]+ +[0-9]+\.[0-9]{6} //' \
        -e 's/ <[0-9]+\.[0-9]{6}>$//' -e 's| /\* at [0-9]+ \*/||' \
        -e 's/^((read|write|pread64)\([^,]*, )"[^"]*"(\.\.\.)?/\1DATA/' "$1"
}

@test "a .trace reads as strace's does" {
    mkdir work
    (cd work && strace -f -ttt -T -y -o ../expected "$WORKLOADS/decoded_calls") || [ $? = 3 ]
    rm -r work
    mkdir work
    (cd work && lanltrace -o ../run -- "$WORKLOADS/decoded_calls") || [ $? = 3 ]
    assert_equal "$(comparable_lines run/*.trace)" "$(comparable_lines expected)"
    assert_equal "$(comparable_lines expected | wc -l)" 37
}

@test "finish adds the text to a --no-text run, and the summaries stay the same" {
    lanltrace --no-text -o run -- sh -c 'echo one >a; cp a b; (sleep 0.5; echo two) | cat; ! cat none'
    assert_equal "$(find run -name '*.trace')" ""
    before=$(cat run/SUMMARY run/*.summary run/*.out)
    lanltrace finish run
    assert_equal "$(cat run/SUMMARY run/*.summary run/*.out)" "$before"
    assert_equal "$(find run -name '*.trace' | wc -l)" "$(find run -name '*.summary' | wc -l)"
    assert_contains "$before" "events:        $(lanltrace export run | wc -l)"$'\n'
}

@test "odd file names stay distinct and valid in the export" {
    lanltrace -o run -- touch $'n\xff' $'n\xfe' $'n"\n' 'né'
    assert_equal "$(events run 'select(.call == "utimensat") | .path | ltrimstr($here) | @json')" \
        '"/n�xff"
"/n�xfe"
"/n\"\n"
"/né"'
}

@test "a stored run of format 1 still opens whole" {
    stored_run
    run --separate-stderr -0 lanltrace export run --format jsonl
    assert_equal "$(without_later_fields <<<"$output")" "$(cat "$ROOT/test/runs/format-1.jsonl")"
    assert_equal "${stderr?}" ""
    run -0 lanltrace finish run
    assert_contains "$output" "2 ranks, 12 processes, 108 events; 24 bytes read, 48 bytes written"
    grep -qx 'trace: *complete' run/SUMMARY
    assert_equal "$(cat run/*.out)" $'late\nlate'
}

@test "every output of a damaged run says where, and that it is incomplete" {
    stored_run
    printf 'rubbish' | dd of="$frames" bs=1 seek=100 conv=notrunc status=none
    run --separate-stderr -0 lanltrace export run
    assert_contains "$stderr" "this run is incomplete"
    assert_contains "$stderr" "$frames is damaged at byte 0: 1303 bytes were skipped"
    assert_equal "$(without_later_fields <<<"$output" | grep -cvxFf "$ROOT/test/runs/format-1.jsonl")" 0
    run -0 lanltrace finish run
    assert_contains "$output" "incomplete"
    assert_contains "$(cat run/SUMMARY)" "$frames is damaged at byte 0"
    assert_equal "$(grep -L incomplete run/SUMMARY run/*.trace run/*.summary)" ""
}

@test "damaged clock samples are named, and cost no call" {
    stored_run
    printf 'rubbish' >run/records/spoilt.clock
    local note='run/records/spoilt.clock is damaged at byte 0: 7 bytes of clock samples were skipped'
    run --separate-stderr -0 lanltrace export run
    assert_equal "$stderr" "lanltrace: $note"
    assert_equal "$(without_later_fields <<<"$output")" "$(<"$ROOT/test/runs/format-1.jsonl")"
    assert_contains "$(lanltrace report run)" "$note"
    lanltrace finish run
    assert_equal "$(grep -E '^trace:|spoilt' run/SUMMARY | tr -s ' ')" "trace: complete"$'\n'"note: $note"
    assert_equal "$(lanltrace anonymize run -o copy 2>&1 | head -1)" "lanltrace: $note"

    rm run/records/spoilt.clock
    mkdir run/records/spoilt.clock
    run --separate-stderr -0 lanltrace export run
    assert_equal "$stderr" 'lanltrace: run/records/spoilt.clock cannot be read: its clock samples were skipped'
}

@test "export writes to -o, names a full disk, and is quiet under head" {
    "$TOOLS/make_run" run 2 5000
    lanltrace export -o calls.jsonl --format JSONL run
    assert_equal "$(wc -l <calls.jsonl)" 10000
    run -1 lanltrace export run -o /dev/full
    assert_equal "$output" "lanltrace: cannot write /dev/full: No space left on device"
    run -0 bash -o pipefail -c 'lanltrace export run | head -1'
    assert_equal "$output" "$(head -1 calls.jsonl)"
}

@test "what is not a run, and a wrong command line, are refused" {
    mkdir empty
    for command in export finish; do
        run -1 lanltrace $command empty
        assert_contains "$output" "empty is not a"
        run -2 lanltrace $command
        assert_contains "$output" "usage: lanltrace $command RUN"
    done
    assert_equal "$(ls -A empty)" ""
    run -2 lanltrace export empty --format xml
    assert_equal "$output" 'lanltrace: unknown format "xml"; the formats are: jsonl, csv, text, perfetto, dxt, darshan, fio'
    run -2 lanltrace export empty --format
    assert_contains "$output" "--format needs a value"
}
