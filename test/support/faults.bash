# For tests that run workloads/mpi/staged_job and break something while its ranks wait at a gate.
# shellcheck disable=SC2034 # the variables are for the tests
declare -gA keepers=()

# Each test runs under the MPI that use_mpi names.
use_mpi() {
    mpirun=mpirun.$1 app=$WORKLOADS/mpi/staged_job.$1
}

is_closed() {
    ! flock --nonblock --shared "$1" true
}

# close_gate NAME: ranks block at "await:NAME" until open_gate.
close_gate() {
    flock --no-fork "$1" sleep 600 </dev/null >/dev/null 2>&1 3>&- &
    keepers[$1]=$!
    disown
    wait_until is_closed "$1"
}

open_gate() {
    kill "${keepers[$1]}"
    unset "keepers[$1]"
}

# are_waiting COUNT GATE
are_waiting() {
    [ "$(grep -c -- "-> .*:$(stat -c %i "$2") " /proc/locks)" = "$1" ]
}

# start COMMAND...: as a terminal's foreground job would be, in a process group of its own.
start() {
    setsid env --default-signal=INT "$@" </dev/null >job.out 2>job.err 3>&- &
    job=$!
}

# Sets `outcome` to the job's exit status.
await_job() {
    outcome=0
    wait "$job" || outcome=$?
    job=
}

has_ended() {
    ! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

tracer_of_rank() {
    sed -n 's/^TracerPid:\t//p' "/proc/$(cat "pid.$1")/status"
}

# written RUN: a line "RANK COUNT" for each rank whose writes are there once each and in order.
written() {
    lanltrace export "$1" --format jsonl 2>/dev/null | jq -rs '
        map(select(.call == "pwrite64" and .ret == 1 and (.path | test("/data[.][0-9]+$"))))
        | group_by(.rank)[] | "\(.[0].rank) \(length)"
          + if map(.offset) == [range(length)] then "" else " but not 0, 1, 2..." end'
}

# has_written RUN RANK:COUNT...
has_written() {
    [ "$(written "$1")" = "$(printf '%s\n' "${@:2}" | tr : ' ')" ]
}

assert_written() {
    assert_equal "$(written "$1")" "$(printf '%s\n' "${@:2}" | tr : ' ')"
}

# assert_trace RUN complete|incomplete
assert_trace() {
    grep -qE "^trace: +$2\$" "$1/SUMMARY" || {
        cat "$1/SUMMARY"
        return 1
    }
}

# The ranks whose wait at the gate never returned.
unfinished() {
    events "$1" 'select(.call == "flock" and .ret == null and .duration_ns == null) | .rank' |
        sort -n | xargs
}

# No tracer, aggregator or rank still works in this directory, and no spool is left.
nothing_is_left() {
    local process
    for process in /proc/[0-9]*; do
        [[ $(cat "$process/comm" 2>/dev/null) == @(lanltrace*|staged_job*) ]] &&
            grep -qsz "^TMPDIR=$TMPDIR\$" "$process/environ" && return 1
    done
    ! compgen -G "$TMPDIR/lanltrace-*" >/dev/null
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    job=
    ulimit -c 0
    # Short, because the MPIs put sockets under it.
    TMPDIR=$(mktemp -d)
    export TMPDIR
}

teardown() {
    [ "${#keepers[@]}" = 0 ] || kill "${keepers[@]}"
    [ ! -e job.err ] || cat job.err
    [ -z "${job:-}" ] || kill -TERM -- "-$job" || true
    wait_until nothing_is_left
    rm -rf "$TMPDIR"
}
