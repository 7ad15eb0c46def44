#!/usr/bin/env bats
# Replays of MPI jobs, under both launchers.
# shellcheck disable=SC2016 # jq's variables
load ../support/helpers
load ../support/replay

# trace_relay MPI RANKS [OPTION...]
trace_relay() {
    mkdir job
    (cd job && timeout 100 lanltrace -o ../run --no-skew --no-text "${@:3}" "mpirun.$1" -n "$2" "$WORKLOADS/mpi/relay.$1")
}

# The order in which the ranks' own files were written, with a word for any overlap.
turns() {
    events again 'select(.op and (.path // "" | test("/own[.]"))) | .path | sub(".*/"; "")' | uniq | paste -sd' '
}

plays_one_rank_each() {
    trace_relay "$1" 3 --calls 'MPI_.*'
    run -0 timeout 100 lanltrace -o again --no-skew --no-text "mpirun.$1" -n 3 lanltrace replay run --into copy --fast
    assert_equal "$(grep -c '^replay: ' <<<"$output") $(grep -c 'another result' <<<"$output")" "1 0"
    same_as_job .rank
    assert_equal "$(turns)" "own.2 own.1 own.0"
    [ ! -e copy/.lanltrace-replay ]
}

@test "Open MPI's launcher plays one rank each, in the order of the logged calls" { plays_one_rank_each openmpi; }
@test "so does MPICH's" { plays_one_rank_each mpich; }

@test "twelve ranks keep their order on shared data with no MPI calls logged, alone or launched" {
    trace_relay openmpi 12
    lanltrace -o again --no-text -- timeout 100 lanltrace replay run --into copy --fast
    same_as_job
    rm -r again copy
    timeout 100 lanltrace -o again --no-skew --no-text mpirun.mpich -n 12 lanltrace replay run --into copy --fast
    same_as_job .rank
}

@test "a used directory and a wrong number of ranks are refused once" {
    "$TOOLS/make_run" run 3 2 strided
    mkdir used
    touch used/file
    run -1 timeout 60 mpirun.mpich -n 3 lanltrace replay run --into used
    assert_equal "$(grep '^lanltrace' <<<"$output")" "lanltrace: used is not empty; a replay needs a new or empty directory"
    assert_equal "$(ls -A used)" file
    run -1 timeout 60 mpirun.mpich -n 2 lanltrace replay run --into copy
    assert_equal "$(grep '^lanltrace' <<<"$output")" \
        "lanltrace: the run has 3 ranks, but the launcher has started 2; start one for each, or leave the launcher out to play them all on this host"
    [ ! -e copy ]
}

@test "a rank that dies ends the others, with no launcher to do it" {
    mkdir job
    (cd job && timeout 60 lanltrace -o ../run --no-skew mpirun.mpich -n 3 "$WORKLOADS/replayed" long_pause)
    local victim rank pids statuses
    for victim in 2 0; do
        pids=() statuses=
        for rank in 0 1 2; do
            PMI_RANK=$rank PMI_SIZE=3 MPI_LOCALNRANKS=3 lanltrace replay run --into "copy$victim" 2>>"errors$victim" 3>&- &
            pids+=($!)
        done
        wait_until test -e "copy$victim$PWD/job/first"
        kill -KILL "${pids[victim]}"
        for rank in 0 1 2; do
            wait "${pids[rank]}" || statuses+=" $?"
        done
        echo "$statuses $(tail -n 1 "errors$victim")" >>endings
    done
    assert_equal "$(<endings)" " 1 1 137 lanltrace: rank 2 on $HOSTNAME: it has died, or cannot be reached any more
 137 1 1 lanltrace: rank 0 of the replay has died"
}
