# `lanltrace report` on real jobs. Findings that depend on time are in unit/findings.c.
# shellcheck disable=SC2016 # $here belongs to jq
load ../support/helpers

trace_habit() {
    rm -rf run shared out.*
    timeout 100 lanltrace -o run --no-skew --no-text mpirun.mpich -n 4 "$WORKLOADS/habits" "$1"
}

report() {
    lanltrace report run --format json | jq -rc --arg here "$PWD/" "$1"
}

files() {
    report ".files[] | [(.path | ltrimstr(\$here)), $1] | join(\" \")" | sort
}

# A loaded machine can make any rank slow.
findings() {
    report '.findings[] | select(.kind != "straggler" and .kind != "slow-call") | "\(.kind): \(.evidence | sub($here; ""))"' | sort -r
}

@test "N-N, N-1 segmented and N-1 strided are named, counted as Darshan does, and healthy" {
    figures='.pattern, .rank_list, .writes, .bytes_written, .write.sequential, .write.consecutive, .stride // "-"'
    trace_habit own_files
    assert_equal "$(files "$figures")$(findings)" "$(for r in 0 1 2 3; do echo "out.$r n-n $r 4 4194304 3 3 -"; done)"
    trace_habit segmented
    assert_equal "$(files "$figures")$(findings)" "shared n-1-segmented 0-3 16 16777216 15 12 -"
    trace_habit strided
    assert_equal "$(files "$figures")$(findings)" "shared n-1-strided 0-3 16 16777216 15 0 3145728"
    assert_equal "$(report '.complete, .ranks, .files[0].write.sizes, .files[0].common_sizes')" \
        $'true\n4\n[0,0,0,0,16,0,0,0,0,0]\n[{"bytes":1048576,"count":16,"exact":true}]'
    assert_contains "$(lanltrace report run)" "N-1 strided; stride 3 MiB; each rank starts a piece every 4 MiB"
}

@test "ranks, mounts, files and the export agree on every sum" {
    trace_habit reads_again
    sums='map([.reads, .writes, .bytes_read, .bytes_written, .read_ns, .write_ns]) | transpose | map(add)'
    exported=$(events run 'select(.op and (.path | startswith($here)))' | jq -sc '
        def of($op; f): map(select(.op == $op) | f) | add;
        [of("read", "write"; 1), of("read", "write"; .bytes), of("read", "write"; .duration_ns)]')
    assert_contains "$exported" "[12,4,12582912,4194304,"
    for part in .files .by_rank .by_mount '[.totals.app]'; do
        assert_equal "$(report "$part | $sums")" "$exported"
    done
    assert_equal "$(report '.by_mount[].mount')" "$(findmnt -fno TARGET -T .)"
    assert_equal "$(findings | sed 's/out\../out/')" "reread-data: 8.0 MiB of the 12.0 MiB read had been read before by the same rank, in 4 files. Worst file, with 2.0 MiB: out"
}

@test "small and misaligned requests" {
    trace_habit odd_records
    assert_equal "$(findings)" "small-requests: 1,200 of 1,200 reads and writes (100%) move less than 1 MiB, on average 1,001 bytes. Worst file, with 1,200: shared
misaligned-requests: 1,199 of 1,200 reads and writes (100%) do not start on a block boundary ($(($(stat -fc %s .) / 1024)) KiB). Worst file, with 1,199: shared"
}

@test "random access" {
    trace_habit shuffled
    assert_equal "$(files '.pattern, .random')" "shared other true"
    assert_equal "$(findings | cut -d: -f1 | grep -v misaligned)" $'small-requests\nrandom-access'
}

@test "ranks that write the same bytes" {
    trace_habit shared_header
    assert_equal "$(findings)" "overlapping-writes: 1.5 KiB of the 4.0 MiB written overlap what another rank writes, in 1 file. Worst file, with 1.5 KiB: shared"
    assert_equal "$(report '.files[0].bytes_rewritten')" '{"by_same_rank":0,"by_other_ranks":1536,"estimated":false}'
}

@test "a metadata storm, failed opens and frequent syncs" {
    trace_habit many_files
    assert_equal "$(findings | sed 's/ Rank.*//')" "metadata-storm: 1,200 calls open, stat, create, remove or list files, for 0 bytes of data."
    trace_habit polls
    assert_equal "$(findings)" "failed-opens: 200 opens fail, 50 of them on rank 0. Worst file, with 200: ready"
    trace_habit syncs
    assert_equal "$(findings | sed 's/ take .*//')" "frequent-syncs: 120 syncs, one for each 4.0 KiB written,"
}

@test "a rank with most of the data is a straggler" {
    trace_habit lopsided
    assert_equal "$(report '[.findings[].kind], [.by_rank[].bytes_written / 1048576]')" $'["straggler"]\n[1,1,24,1]'
}

@test "a write makes only its own bytes new again" {
    trace_habit patches_and_reads_again
    assert_equal "$(report '[.files[].bytes_reread.by_same_rank] | unique')" "[$((3 * 1048575))]"
}

@test "advice fits: no alignment for a rank's own file, no buffer for one write, and stdout apart" {
    trace_habit odd_records_of_its_own
    assert_equal "$(findings | cut -d: -f1) $(report '.findings[0].advice')" "small-requests Gather them into requests of 1 MiB or more."
    trace_habit one_write_each
    assert_equal "$(findings | cut -d: -f1) $(findings | sed 's/.*Worst//')" "metadata-storm  directory, with 1,200: $PWD"
    trace_habit chatters
    assert_equal "$(findings)" "frequent-output: Standard output or error goes to a file, in 1,200 writes of 7 bytes on average."
}

@test "writes that fail, one rank that does all, and a search for modules" {
    trace_habit exceeds_limit
    assert_equal "$(findings | sed 's/ Worst.*//')" "failed-io: 32 of 40 reads, writes and syncs of 4 files fail, most often with EFBIG (File too large)."
    assert_equal "$(report '.findings[0] | [.trivial, .rank_list, (.site | test("habits.c:[0-9]+$"))]')" '[false,"0-3",true]'
    trace_habit works_alone
    assert_equal "$(report '.findings[] | [.kind, .rank_list, (.path | ltrimstr($here))]')" '["serial-io","0","shared"]'
    assert_equal "$(lanltrace report run --path shared --format json | jq -c .findings)" '[]'
    trace_habit searches_for_modules
    assert_equal "$(findings | sed -E 's/2,5[0-9]+/N/; s/, and all.*//')" "library-lookups: Rank 0 makes N look-ups of Python's modules and other software"
}

@test "a running job says so, and a rank that was blocked when it was ended is named" {
    mkfifo gate
    exec 5<>gate
    timeout 60 lanltrace -o run -- cat gate 3>&- &
    job=$!
    is_blocked() { [ "$(report '[.running, .findings[].title]' 2>/dev/null)" = '[true,"A rank is blocked now"]' ]; }
    wait_until is_blocked
    assert_equal "$(lanltrace report run | head -1)" "This job is still running. The figures cover only the calls so far."
    kill "$job"
    wait "$job" || true
    assert_equal "$(report '[.running, .io_share > 0.3, (.findings[] | .kind, (.path | ltrimstr($here)))]')" '[false,true,"blocked-call","gate"]'
}

@test "phases, roll-ups and selections" {
    lanltrace -o run -- sh -c '"$0" checkpoints; mkdir more; head -c 7 /etc/passwd >more/head' "$WORKLOADS/habits"
    assert_equal "$(report '[.phases[].bytes_written / 1048576]')" '[1,2,3]'
    assert_equal "$(report '.by_pattern[] | [(.pattern | sub(".*/"; "")), .files, .bytes_written]')" '["dump.*",3,6291456]'
    assert_equal "$(report '[.by_directory[] | select(.files > 0) | [(.directory + "/" | ltrimstr($here)), .bytes_written]] | sort')" '[["",6291456],["more/",7]]'
    assert_equal "$(report '[.by_program[] | select(.writes > 0) | [(.program | sub(".*/"; "")), .bytes_written]] | sort')" '[["habits",6291456],["head",7]]'
    written() { lanltrace report run --format json "$@" | jq -c '[.totals.app.bytes_read, .totals.app.bytes_written]'; }
    assert_equal "$(written --from "$(report '.phases[1].start_ns')ns" --to "$(report '.phases[2].start_ns')ns")" '[0,2097152]'
    assert_equal "$(written --path 'dump.[13]')$(written --ranks 1)" '[0,4194304][0,0]'
    assert_equal "$(lanltrace report run --from 100 | head -1)" "No call matches the selection."
    assert_equal "$(written --app-path '^/etc/passwd$' --path passwd)" '[7,0]'
}

@test "compare matches files across directories and numbers of ranks" {
    mkdir a b
    (cd a && timeout 100 lanltrace -o ../before --no-skew mpirun.mpich -n 4 "$WORKLOADS/habits" odd_records_of_its_own)
    (cd b && timeout 100 lanltrace -o ../after --no-skew mpirun.mpich -n 2 "$WORKLOADS/habits" exceeds_limit)
    assert_equal "$(lanltrace compare before after --format json | jq -c '.findings_gone, .findings_new,
        [.before, .after | .bytes_written, .elapsed_ns > 0, .io_share < 1], [.files[] | .name, .before.files, .after.files]')" \
        $'["small-requests"]\n["failed-io"]\n[1201200,true,true,4194304,true,true]\n["out.*",4,2]'
    assert_contains "$(lanltrace compare before after)" $'FINDINGS THAT ARE GONE\n  Small requests'
    assert_contains "$(lanltrace compare before after --format html)" '<h2>New findings</h2>'
    run -2 lanltrace compare before
    run -1 lanltrace compare before a
    assert_equal "$output" "lanltrace: a is not a run directory: it has no records/job.json"
}

@test "a comparison writes a very small ratio as a plain number" {
    lanltrace --no-text -o before -- dd if=/dev/zero of=data bs=1 count=40000 status=none
    lanltrace --no-text -o after -- dd if=/dev/zero of=data bs=40000 count=1 status=none
    assert_equal "$(lanltrace compare before after | awk '$1 == "writes" { print $NF }')" 0.000025x
}

@test "very many files are folded with exact totals, and too little memory is refused" {
    scratch=$(mktemp -dp /dev/shm)
    lanltrace --no-text -o run -- env -C "$scratch" "$WORKLOADS/call_loop" files 120000
    rmdir "$scratch"
    assert_equal "$(report '[.totals.app.files, .totals.app.writes, ([.files[].writes] | add), ([.files[] | .folded_files // 1] | add), (.files | length < 11000)]')" \
        '[120000,120000,120000,120000,true]'
    run -1 bash -c 'ulimit -v 100000; exec taskset -c "$0" lanltrace report run --top all' "$(taskset -pc $$ | grep -oE '[0-9]+$')"
    assert_contains "$output" "lanltrace: this run needs more memory than this process may have"
}

@test "a wait for a lock" {
    lanltrace -o run -- "$WORKLOADS/habits" waits_for_lock
    assert_equal "$(report '[.findings[].kind], .totals.app.locks')" $'["lock-waits"]\n2'
}

@test "MPI's own files, libraries and semaphores are set apart" {
    for mpi in openmpi mpich; do
        rm -rf run
        timeout 100 lanltrace -o run --no-skew --no-text "mpirun.$mpi" -n 2 \
            "$WORKLOADS/mpi/staged_job.$mpi" init write:3 finalize
        assert_equal "$(files .writes)$(findings)" $'data.0 3\ndata.1 3\npid.0 1\npid.1 1'
        assert_equal "$(report '[.set_apart_files[].class] | unique')" '["mpi","system"]'
    done
    trace_habit shares_memory
    assert_equal "$(report '.files, .notes')$(grep note: run/SUMMARY)" $'[]\n[]'
}

@test "a job without I/O says so, and an incomplete run says so first" {
    trace_habit idle
    assert_contains "$(lanltrace report run)" $'FINDINGS\n  No I/O'
    truncate -s -1 run/records/*.frames
    assert_equal "$(lanltrace report run | head -1)" "This run is incomplete. The figures cover only the calls that it holds."
    assert_contains "$(lanltrace report run --format html | grep -m 1 '^<p')" "This run is incomplete."
    assert_equal "$(report 'to_entries[0]')" '{"key":"complete","value":false}'
}

@test "long work shows progress on a terminal, and only there" {
    "$TOOLS/make_run" run 2 20000
    # Nothing is drawn in the first 0.3 s, so each read of the records is made slow.
    slowly='strace -f -qqo /dev/null -e trace=pread64 -e inject=pread64:delay_exit=50ms lanltrace report run -o text'
    TERM=xterm script -qec "$slowly" /dev/null | grep -qE 'lanltrace: reading the run: [0-9]+%'
    assert_equal "$(TERM=xterm $slowly 2>&1)" ""
}

@test "what is not a run, a later format and a wrong command line are refused" {
    run -1 lanltrace report .
    assert_equal "$output" "lanltrace: . is not a run directory: it has no records/job.json"
    "$TOOLS/make_run" run 1 1
    run -2 lanltrace report run --format pdf
    assert_equal "$output" 'lanltrace: unknown format "pdf"; the formats are: text, json, html'
    run -2 lanltrace report run --top 0
    sed -i 's/"format": 2/"format": 3/' run/records/job.json
    for command in report export "anonymize -o copy"; do
        # shellcheck disable=SC2086
        run -1 lanltrace $command run
        assert_equal "$output" "lanltrace: run has format 3, but this lanltrace reads 2; use a newer one"
    done
}

@test "a directory that openat2 opened is no file" {
    lanltrace -o run -- "$WORKLOADS/paths" opens_directory_by_openat2
    lanltrace report run --format json >answer.json
    assert_equal "$(jq -r '.files[].path' answer.json)" "$PWD/f"
}
