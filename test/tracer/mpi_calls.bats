#!/usr/bin/env bats
# MPI calls and their arguments, from C, Fortran and Python.
# shellcheck disable=SC2016 # jq's variables
load ../support/helpers

CALLS=$BUILT/test/workloads/calls

# trace MPI PROGRAM ARGUMENT...
trace() {
    rm -rf run data
    timeout 100 lanltrace --no-skew --calls 'MPI_.*' --count-calls MPI_Test -o run "mpirun.$1" -n 2 "${@:2}" >output
}

sites() {
    lanltrace calls run --format ssv "$@" | sed 's|;/[^;]*/|;|'
}

line() {
    marked_line workloads/calls/messages.c "$1"
}

# arguments RANK: each run of equal calls once.
arguments() {
    events run "select(.rank == $1 and .site) | del(.rank, .host, .pid, .tid, .start_ns, .duration_ns, .site, .file, .program)"' |
        to_entries | map("\(.key)=\(.value)") | join(" ") | ltrimstr("call=") | sub($here; "")' |
        sed -E 's/comm-[0-9a-f]{8}/NEW/' | uniq
}

check_c() {
    trace "$1" "$CALLS/messages.$1"
    assert_equal "$(sites | grep -E 'MPI_(Send|Test);')" "MPI_Send;$(line send);1000
MPI_Send;$(line reply);2
MPI_Test;$(line test);$(($(paste -sd + output)))"
    assert_equal "$(sites | grep -vc ';messages\.c:')" 0
    assert_equal "$(sites --by-rank | grep ';MPI_Send;')" "0;MPI_Send;$(line send);1000
0;MPI_Send;$(line reply);1
1;MPI_Send;$(line reply);1"
    assert_equal "$(arguments 1)" "MPI_Init ret=0
MPI_Comm_rank ret=0
MPI_Recv ret=0 bytes=24 peer=0 tag=7 comm=MPI_COMM_WORLD
MPI_Irecv ret=0 bytes=4 peer=0 tag=8 comm=MPI_COMM_WORLD
MPI_Send ret=0 bytes=4 peer=0 tag=8 comm=MPI_COMM_WORLD
MPI_Wait ret=0
MPI_Comm_split ret=0 comm=MPI_COMM_WORLD
MPI_Type_contiguous ret=0
MPI_Type_commit ret=0
MPI_Bcast ret=0 bytes=24 peer=1 comm=NEW
MPI_Allreduce ret=0 bytes=32 comm=NEW
MPI_Sendrecv ret=0 bytes=0 peer=-2 tag=1 source=-2 source_tag=2 comm=MPI_COMM_SELF
MPI_Type_free ret=0
MPI_Comm_free ret=0 comm=NEW
MPI_File_open ret=0 path=/data comm=MPI_COMM_WORLD
$(printf 'MPI_File_write_at ret=0 path=/data offset=%d bytes=4096\n' $(seq 4096 8192 36864))
MPI_File_close ret=0 path=/data
MPI_Barrier ret=0 comm=MPI_COMM_WORLD
MPI_Finalize ret=0 comm=MPI_COMM_WORLD"
    assert_equal "$(events run 'select(.op and .path == $here + "/data") | .file | numbers' | uniq -c | awk '{ print $1 }')" \
        "$(events run 'select(.op and .path == $here + "/data")' | wc -l)"
    assert_equal "$(events run 'select(.call == "MPI_Bcast") | .comm' | uniq | wc -l)" 1
    assert_equal "$(events run 'select(.op == "write" and .path == $here + "/data") | .within' | uniq -c | xargs)" \
        "10 MPI_File_write_at"
    assert_equal "$(lanltrace report run --format json | jq -c '[.mpi_by_rank[].rank],
        (.library_io[] | select(.function == "MPI_File_write_at") | [.calls, .bytes, .writes, .bytes_written])')" \
        $'[0,1]\n[10,40960,10,40960]'
}

@test "openmpi: counts, lines and arguments of a C program" { check_c openmpi; }
@test "mpich: the same" { check_c mpich; }

@test "the text, JSON and CSV say the same" {
    trace mpich "$CALLS/messages.mpich"
    assert_equal "$(lanltrace calls run --format json | jq -c '.sites[] | select(.function == "MPI_Recv")
        | [.ranks, .calls, .bytes, .least.rank, .most.ns == .time_ns, .shortest_call.ns <= .longest_call.ns]')" \
        "[1,1000,24000,1,true,true]"
    lanltrace calls run | grep -E '^ +MPI_Recv +1,000 +23.4 KiB .* \[1\] .* \[1\] .*/messages.c:[0-9]+$'
    grep -m 1 -E " MPI_Send\(bytes=24, dest=1, tag=7, comm=MPI_COMM_WORLD\) = 0 <[.0-9]+> at /.*/$(line send)$" run/*.trace
    assert_equal "$(lanltrace export run --format csv --call MPI_Send | head -2 | cut -d , -f 5,14,16,17,20)" \
        $'call,bytes,peer,tag,comm\nMPI_Send,24,1,7,MPI_COMM_WORLD'
    assert_equal "$(lanltrace export run --format perfetto | jq '[.traceEvents[] | select(.name == "MPI_Send")] | length')" 1002
    assert_equal "$(lanltrace export run --format dxt --path "^$PWD/data$" | grep -c X_POSIX)" 10
}

@test "Fortran's mpi and mpi_f08 give the C names and the user's lines" {
    for mpi in openmpi mpich; do
        for program in ring ring_f08; do
            trace "$mpi" "$CALLS/$program.$mpi"
            assert_equal "$(sites | sed -E '/Init|Finalize/s/:[0-9]+//')" "MPI_Allreduce;ring.F90:16;2
MPI_Comm_rank;ring.F90:10;2
MPI_Finalize;ring.F90;2
MPI_Init;ring.F90;2
MPI_Recv;ring.F90:14;100
MPI_Send;ring.F90:13;100
MPI_Wtime;ring.F90:17;2"
            assert_equal "$(arguments 0 | sed -n 3,5p)" "MPI_Send ret=0 bytes=20 peer=1 tag=3 comm=MPI_COMM_WORLD
MPI_Allreduce ret=0 bytes=8 comm=MPI_COMM_WORLD
MPI_Wtime ret=null"
        done
    done
}

@test "mpi4py, which loads MPI late" {
    trace openmpi /usr/bin/python3 -c '
from mpi4py import MPI
world = MPI.COMM_WORLD
for _ in range(10):
    world.Recv(bytearray(9), 0, 4) if world.rank else world.Send(b"abc", 1, 4)'
    assert_equal "$(events run 'select(.tag == 4) | "\(.call) \(.peer) \(.bytes)"' | sort | uniq -c | xargs -L 1)" \
        $'10 MPI_Recv 0 3\n10 MPI_Send 1 3'
}

@test "sessions" {
    trace mpich "$CALLS/sessions.mpich"
    assert_equal "$(events run 'select(.tag) | "\(.call) \(.peer) \(.tag) \(.bytes)"' | sort)" $'MPI_Recv 0 9 12\nMPI_Send 1 9 12'
}

@test "an MPI in two libraries is decoded, and SUMMARY says why an unknown one is not" {
    local source=$ROOT/test/workloads/calls/made_up_mpi.c
    gcc -shared -fPIC -DOBJECTS -o libopen_mpi.so "$source"
    gcc -shared -fPIC -o libmpi.so "$source"
    gcc -DCALLER -o split "$source" -L. -Wl,--no-as-needed -lmpi -lopen_mpi
    gcc -DCALLER -o unknown "$source" -L. -lmpi
    LD_LIBRARY_PATH=$PWD lanltrace --calls 'MPI_.*' -o split.run -- ./split
    LD_LIBRARY_PATH=$PWD lanltrace --calls 'MPI_.*' -o unknown.run -- ./unknown
    assert_equal "$(events split.run 'select(.call == "MPI_Send") | [.bytes, .tag, .comm]')" '[12,9,"MPI_COMM_WORLD"]'
    assert_equal "$(lanltrace calls unknown.run --format json | jq '.sites[] | select(.function == "MPI_Send") | .bytes')" null
    grep 'the sizes, peers and tags of MPI calls are unknown.*ABI of neither' unknown.run/SUMMARY
}

@test "without debug information, a site is a function and an offset" {
    trace openmpi "$CALLS/stripped_messages.openmpi"
    assert_equal "$(sites | sed -En 's/^(MPI_Send;.*0x)[0-9a-f]+/\1/p' | sort)" $'MPI_Send;exchange+0x;1000\nMPI_Send;exchange+0x;2'
}

@test "after an abort, the counts are whole and the abort is unfinished" {
    ulimit -c 0
    for mpi in openmpi mpich; do
        run -7 trace "$mpi" "$CALLS/messages.$mpi" abort
        assert_equal "$(sites | grep -E 'MPI_Abort|;1000$' | cut -d ';' -f 1,3 | xargs)" "MPI_Abort;1 MPI_Recv;1000 MPI_Send;1000"
        assert_equal "$(events run 'select(.call == "MPI_Abort") | [.rank, .ret, .duration_ns]')" "[1,null,null]"
        grep -x "  *main@$(line abort)" run/crash.txt
        run -1 grep lanltrace-calls run/crash.txt
    done
}

@test "-dbg=ltrace stands for --calls 'MPI_.*'" {
    timeout 100 lanltrace --no-skew -o run mpirun.mpich -dbg=ltrace -n 2 "$CALLS/ring.mpich"
    assert_equal "$(lanltrace export run --call MPI_Send | wc -l)" 100
}

@test "a stored run of format 1 with library calls still opens" {
    stored=$ROOT/test/runs/format-1-calls
    assert_equal "$(lanltrace export "$stored" | without_later_fields)" "$(cat "$stored.jsonl")"
    assert_equal "$(lanltrace calls "$stored" --format ssv)" "$(cat "$stored.ssv")"
}
