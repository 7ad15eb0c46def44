# Loaded by every .bats file. Each test runs in an empty directory of its own.
# shellcheck disable=SC2034 # the variables are for the tests
bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILT=${LANLTRACE_TEST_BUILD:-$ROOT/build}
WORKLOADS=$BUILT/test/workloads
JOB_SECONDS=$((${BATS_TEST_TIMEOUT:-180} * 2 / 3)) # an emulated guest allows more
TOOLS=$BUILT/test/support/tools
PATH=$BUILT/bin:$PATH

export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_mpi_yield_when_idle=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# assert_equal ACTUAL EXPECTED
assert_equal() {
    [ "$1" = "$2" ] && return
    diff -u --label expected --label actual <(printf '%s\n' "$2") <(printf '%s\n' "$1") | head -60
    return 1
}

# assert_contains TEXT PART
assert_contains() {
    [[ $1 == *"$2"* ]] && return
    printf 'missing: %s\nin: %s\n' "$2" "$1"
    return 1
}

# wait_until COMMAND...: polls for up to 30 s.
wait_until() {
    local try
    for ((try = 0; try < 600; try++)); do
        "$@" && return
        sleep 0.05
    done
    echo "never came true: $*"
    return 1
}

# with_own_calls TEXT: aarch64 lacks the oldest calls, so its C library makes others in their place.
# A call is the first word of a line, or follows "blocked in".
with_own_calls() {
    local script
    for script in $(on_cpu "" 'access/faccessat creat/openat dup2/dup3 epoll_wait/epoll_pwait pause/ppoll poll/ppoll
        mkdir/mkdirat rename/renameat symlink/symlinkat link/linkat unlink/unlinkat'); do
        set -- "$(sed -E "s/(^|blocked in )${script%/*}( |$)/\1${script#*/}\2/" <<<"$1")"
    done
    echo "$1"
}

needs_namespaces() {
    unshare --user --map-root-user --mount true || skip "cannot make user namespaces"
}

# on_cpu FOR_X86_64 FOR_AARCH64
on_cpu() {
    if [ "$(uname -m)" = x86_64 ]; then echo "$1"; else echo "$2"; fi
}

# only_on CPU
only_on() {
    [ "$(uname -m)" = "$1" ] || skip "this is for $1"
}

# write_script PATH BODY
write_script() {
    mkdir -p "$(dirname "$1")"
    printf '#!/bin/sh\n%s\n' "$2" >"$1"
    chmod +x "$1"
}

# marked_line FILE TAG: "NAME:NUMBER" of the line in test/FILE that is marked line:TAG.
marked_line() {
    echo "${1##*/}:$(grep -nE "line:$2( |$)" "$ROOT/test/$1" | cut -d : -f 1)"
}

# The fields that stored runs were first exported without are the last of each line.
without_later_fields() {
    sed -E 's/,"(flags|size|range_offset|length|command|program)":.*/}/'
}

# events RUN JQ_PROGRAM: the program's output for each exported event; $here is this directory.
# A failure is output too, because "$(events ...)" hides the status.
events() {
    (set -o pipefail && lanltrace export "$1" --format jsonl | jq -rc --arg here "$PWD" "$2") ||
        echo "no events: export or jq failed on $1"
}
