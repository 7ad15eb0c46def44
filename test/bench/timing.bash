# Interleaved timing for the benchmarks. Works in a new directory on tmpfs.
# shellcheck disable=SC2034 # the variables are for the benchmarks
set -euo pipefail
export LC_ALL=C OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

bench=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
build=$(realpath "${BUILD:-build}")
workloads=$build/test/workloads
PATH=$build/bin:$PATH
rounds=${ROUNDS:-7}
work=$(mktemp -d /dev/shm/lanltrace-bench.XXXXXX)
trap 'rm -rf "$work"' EXIT
cd "$work"

die() {
    echo "$0: $*" >&2
    exit 1
}

# elapsed COMMAND...: its time in microseconds.
elapsed() {
    local start=${EPOCHREALTIME/./}
    "$@" >output 2>&1 </dev/null || die "failed: $*: $(tail -n 5 output)"
    echo $((${EPOCHREALTIME/./} - start))
}

# spread FORMAT: "median (least-most)" of the numbers on standard input.
spread() {
    sort -g | awk -v format="$1" '{ value[NR] = $1 } END {
        printf format " (" format "-" format ")", value[int((NR + 1) / 2)], value[1], value[NR] }'
}

# interleave CONTENDER...: each is a function that prints a time. Leaves CONTENDER.times, a line
# for each round. The order turns, so that none always follows the same one.
interleave() {
    local round turn contender
    rm -f ./*.times
    for ((round = 0; round < rounds; round++)); do
        for ((turn = 0; turn < $#; turn++)); do
            contender=${*:(round + turn) % $# + 1:1}
            "$contender" >>"$contender.times"
        done
    done
}

# ratio CONTENDER OTHER: of their times within each round.
ratio() {
    paste "$1.times" "$2.times" | awk '{ print $1 / $2 }' | spread %.3f
}
