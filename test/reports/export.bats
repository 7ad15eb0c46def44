# `lanltrace export` in each format, and its selection.
# shellcheck disable=SC2016 # $here belongs to jq
load ../support/helpers

NAMES=('plain' 'a "quote", a comma' $'new\nline' 'new\nline' '<b>&amp;' '=1+1' $'n\xff' $'n\xfe' 'n\377' 'né' $'n\xef\xbf\xbdxff')

trace_names() {
    lanltrace -o run --no-text --path "^$PWD/" -- tee -- "${NAMES[@]}" <<<x
}

@test "odd names stay distinct, and on one line, in every format" {
    trace_names
    assert_equal "$(events run 'select(.op) | .path | @json' | sort -u | wc -l)" ${#NAMES[@]}
    assert_equal "$(lanltrace export run --format perfetto | jq '[.traceEvents[].args | select(.op) | .path] | unique | length')" ${#NAMES[@]}
    assert_equal "$(lanltrace export run --format text --call write | sed -E 's/^[^<]*//; s/, ""\.\.\..*//' | sort -u | wc -l)" ${#NAMES[@]}
    assert_equal "$(lanltrace export run --format dxt | sed -n 's/.*, file_name: //p' | sort -u | wc -l)" ${#NAMES[@]}
    lanltrace export run --format dxt >run.dxt
    assert_equal "$(grep -cvE '^(#| X_POSIX |$)' run.dxt)" 0
    assert_equal "$(lanltrace report run --format json | jq '[.files[].path] | unique | length')" ${#NAMES[@]}
    assert_equal "$(lanltrace report run --top all | grep '^FILE ' | sort -u | wc -l)" ${#NAMES[@]}
    for command in "export --format "{jsonl,csv,text,perfetto,dxt} "report --format "{text,json,html}; do
        # shellcheck disable=SC2086
        lanltrace $command run | iconv -f UTF-8 -t UTF-8 >/dev/null
    done
}

@test "CSV has a UTF-8 path verbatim, and any other as a C string" {
    trace_names
    assert_equal "$(lanltrace export run --format csv --call write |
        sed -E "s|$PWD||; s/^0,[^,]*,[0-9]+,[0-9]+,write,[0-9]+,[0-9]+,2,,//; s/,[0-9]+,write,0,2,,[0-9]+,,,,,2,,,,[^,]*tee$//")" \
        'rank,host,pid,tid,call,start_ns,duration_ns,ret,errno,path,fd,op,offset,bytes,new_path,file,world,request,completed_ns,flags,size,range_offset,length,command,program
/plain
"/a ""quote"", a comma"
"/new
line"
/new\nline
"/<b>&amp;"
/=1+1
"""/n\377"""
"""/n\376"""
/n\377
/né
/n�xff'
}

@test "rename and link give their new name" {
    mkdir sub
    lanltrace -o run -- sh -c 'touch a; mv a sub/b; cd sub; ln b ../c; link b d'
    assert_equal "$(events run 'select(.new_path and .ret == 0) | [.path, .new_path] | map(ltrimstr($here)) | join(" ")')" \
        $'/a /sub/b\n/sub/b /c\n/sub/b /sub/d'
    assert_equal "$(lanltrace export run --path '/sub/d$' | jq -r .call)" link
}

@test "every subcommand names a wrong option, and those that choose ranks take both spellings" {
    for command in export report calls anonymize finish stacks queues ps kill; do
        run -2 lanltrace "$command" run -xy
        assert_equal "$output" "lanltrace: -x is not an option; see lanltrace $command --help"
        run -2 lanltrace "$command" --colour=red run
        assert_equal "$output" "lanltrace: --colour=red is not an option; see lanltrace $command --help"
    done
    run -2 lanltrace export run -é
    assert_equal "$output" $'lanltrace: -\xc3 is not an option; see lanltrace export --help'
    for command in export calls stacks queues ps kill; do
        for option in --rank --ranks; do
            run -1 lanltrace "$command" none "$option" 0
            assert_equal "$output" "lanltrace: none is not a run directory: it has no records/job.json"
        done
    done
}

@test "a test's events tell a failed export from an empty one" {
    assert_equal "$(events none .call 2>/dev/null)" "no events: export or jq failed on none"
}

@test "selection by rank, path, call and time" {
    lanltrace export "$ROOT/test/runs/format-1" >all
    from=$(sed -n 30p all | jq .start_ns) to=$(sed -n 70p all | jq .start_ns)
    while IFS='|' read -r options test; do
        # shellcheck disable=SC2086
        lanltrace export "$ROOT/test/runs/format-1" $options >some
        [ -s some ]
        assert_equal "$(jq -c . some)" "$(jq -c "select($test)" all)"
    done <<END
--rank 1|.rank == 1
--ranks 1|.rank == 1
--call write|.call == "write"
--path ^/|.path >= "/" and .path < "0"
--from ${from}ns --to ${to}ns|.start_ns >= $from and .start_ns < $to
--rank 0,5-7 --call .*at --from ${from}ns|.rank == 0 and .call[-2:] == "at" and .start_ns >= $from
END
    run -0 lanltrace export "$ROOT/test/runs/format-1" --rank 9
    assert_equal "$output" "lanltrace: no call matches the selection"
    for bad in --rank=3-1 '--path=(' --from=soon '--to=0'; do
        run -2 lanltrace export "$ROOT/test/runs/format-1" "$bad"
    done
}

@test "Perfetto has a track for each rank, with the events of JSONL" {
    lanltrace export "$ROOT/test/runs/format-1" --format perfetto >trace.json
    assert_equal "$(jq -r '.traceEvents[] | select(.name == "process_name") | "\(.pid) \(.args.name[:6])"' trace.json)" \
        $'1 rank 0\n2 rank 1'
    assert_equal "$(jq -c '.traceEvents[] | select(.ph != "M") | [.pid - 1, .name, (.ts * 1000 | round), .args.path]' trace.json | sort)" \
        "$(jq -c '[.rank, .call, .start_ns, .path]' "$ROOT/test/runs/format-1.jsonl" | sort)"
}

@test "DXT has Darshan's layout, and merged text is in time order" {
    "$TOOLS/make_run" run 2 2 strided
    assert_equal "$(lanltrace export run --format dxt --rank 1 | sed -n '/file_id/,$p')" \
        "# DXT, file_id: 1, file_name: /scratch/project/checkpoint.00000
# DXT, rank: 1, hostname: node0
# DXT, write_count: 2, read_count: 0
# DXT, mnt_pt: UNKNOWN, fs_type: UNKNOWN
# Module    Rank  Wt/Rd  Segment          Offset       Length    Start(s)      End(s)
 X_POSIX       1  write        0            4096            4096    0.000002    0.000002
 X_POSIX       1  write        1           12288            4096    0.000003    0.000003"
    lanltrace export "$ROOT/test/runs/format-1" --format text >merged
    sort -cs -k4,4 -b merged
    assert_equal "$(cut -d' ' -f1 merged | sort -u)" $'0\n1'
}

@test "scripts get the flags, sizes, lengths, commands and program" {
    lanltrace -o run -- sh -c '"$0" details; :' "$WORKLOADS/replayed"
    local expected="openat O_RDWR|O_CREAT|O_TRUNC    
pwrite64  10   
pread64  4096   
readv  30   
fallocate   100 200 
ftruncate    8192 
mmap   4096 1000 
fcntl     F_SETLK
truncate    5 "
    assert_equal "$(events run 'select(.path == "\($here)/file")
        | [.call, .flags, .size, .range_offset, .length, .command] | join(" ")')" "$expected"
    assert_equal "$(lanltrace export run --format csv --path "^$PWD/file$" | tail -n +2 |
        cut -d, -f5,20-24 | tr , ' ')" "$expected"
    assert_equal "$(events run 'select(.path == "\($here)/file") | .program' | uniq)" "$WORKLOADS/replayed"
    assert_equal "$(events run 'select(.call == "execve" and .path == "'"$WORKLOADS"'/replayed") | .program')" \
        "$(realpath /bin/sh)"
}

@test "a Darshan log has a record for each name, shared if every rank used it" {
    "$TOOLS/make_run" run 2 3 strided
    lanltrace export run -o job.darshan
    assert_equal "$(/usr/bin/python3 "$ROOT/test/support/read_darshan.py" job.darshan)" \
        "version 3.41, 2 ranks, partial 0
POSIX -1 /scratch/project/checkpoint.00000 writes=6 bytes_written=24576 max_byte_written=24575 seq_writes=5 write_1k_10k=6 stride=4096x4 access=4096x6
DXT_POSIX 0 /scratch/project/checkpoint.00000 node0 writes=0+4096,8192+4096,16384+4096 reads=
DXT_POSIX 1 /scratch/project/checkpoint.00000 node0 writes=4096+4096,12288+4096,20480+4096 reads=
HEATMAP 0 heatmap:POSIX written=12288 read=0
HEATMAP 1 heatmap:POSIX written=12288 read=0"
    run -2 lanltrace export run --format darshan
    assert_equal "$output" "lanltrace: a Darshan log needs a file: -o FILE"
    assert_equal "$(lanltrace export run --format dxt | head -n 1)" "# darshan log version: 3.41"
}

@test "fio moves the bytes that the job moved, whatever its files were called" {
    head -c 100000 /dev/urandom >'in: put'
    lanltrace -o run -- sh -c 'dd if="in: put" of="out put" bs=30000 conv=fsync status=none; cat "out put" >/dev/null'
    run -0 lanltrace export run --format fio -o kit
    assert_contains "$output" "cannot hold the order between ranks"
    assert_equal "$(cut -d' ' -f2- kit/rank-0.iolog | sed -E 's/[0-9]+-//' | grep -E 'add|out_put')" "data/in__put add
data/out_put add
data/out_put open
data/out_put write 0 30000
data/out_put write 30000 30000
data/out_put write 60000 30000
data/out_put write 90000 10000
data/out_put sync 0 0
data/out_put close
data/out_put open
data/out_put read 0 100000
data/out_put close"
    (cd kit && timeout 60 fio --output-format=json --output=../result job.fio)
    assert_equal "$(jq -c '.jobs[-1] | [.error, .read.io_bytes, .write.io_bytes]' result)" "[0,200000,100000]"
    run -1 lanltrace export run --format fio -o kit
    assert_equal "$output" "lanltrace: kit is not empty; name a new or empty directory"
}

@test "fio starts a rank when the job did, and reads whole blocks directly" {
    head -c 10000 /dev/zero >in
    dd if=in iflag=direct of=/dev/null || skip "this file system has no O_DIRECT"
    lanltrace -o run -- sh -c 'sleep 0.5; dd if=in of=/dev/null iflag=direct bs=4096'
    lanltrace export run --format fio -o kit
    [ "$(sed -n 's/^startdelay=\(.*\)ms/\1/p' kit/job.fio)" -ge 500 ]
    (cd kit && timeout 60 fio --output-format=json --output=../result job.fio)
    assert_equal "$(jq -c '.jobs[-1] | [.error, .read.io_bytes]' result)" "[0,12288]"
}
