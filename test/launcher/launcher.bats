#!/usr/bin/env bats
# Whole runs through `lanltrace`: the job behaves as untraced, and the run is finished.
# shellcheck disable=SC2016 # the ranks' shells expand these
# shellcheck disable=SC2154 # `run --separate-stderr` sets $stderr
load ../support/helpers

MPIS=(openmpi mpich)
RANK='${OMPI_COMM_WORLD_RANK:-$PMI_RANK}'

teardown() {
    [ -z "${started:-}" ] || kill -KILL -- "-$started" 2>/dev/null || true
}

trace() {
    rm -rf run
    timeout 120 lanltrace --no-skew -o run "$@"
}

# A program that writes its arguments to a file named after its rank.
make_app() {
    printf '#!/bin/sh\nprintf "[%%s]" "$@" >"%s/out.%s"\n' "$PWD" "$RANK" >"$1"
    chmod +x "$1"
}

# "RANK BYTES" for what each rank wrote to its file.
writes() {
    events run 'select(.op == "write" and (.path | test("/out[.][0-9]$"))) | [.rank, .bytes]' |
        jq -rs 'group_by(.[0])[] | "\(.[0][0]) \(map(.[1]) | add)"'
}

# Starts a command in the background, as the leader of a process group, with default signals.
start() {
    rm -rf run ready
    env --default-signal setsid "$@" </dev/null >stdout 2>stderr 3>&- &
    started=$!
}

# end_with SIGNAL: sends it to the started command alone, and sets $ended to its status.
end_with() {
    kill "-$1" "$started"
    ended=0
    wait "$started" || ended=$?
}

last_line_is() {
    [ "$(tail -n 1 stdout)" = "$1" ]
}

@test "an MPI job gets the whole run directory, and a few closing lines" {
    local mpi
    for mpi in "${MPIS[@]}"; do
        "mpicc.$mpi" -o checkpoint "$ROOT/packaging/example/checkpoint.c"
        run -0 --separate-stderr lanltrace -o "$mpi run" --path 'checkpoint[.]dat' --dir /dev \
            "mpirun.$mpi" -n 2 ./checkpoint
        assert_equal "$(sort <<<"$output")" "$(printf 'rank %d of 2 wrote 131072 bytes\n' 0 1)"
        assert_contains "${stderr_lines[0]}" "lanltrace: 2 ranks, 2 processes, 8 events;"
        assert_contains "${stderr_lines[0]}" "0 bytes read, 256.0 KiB written"
        assert_equal "${stderr_lines[-1]}" "lanltrace: the run is in '$mpi run'"
        assert_equal "$(stat -c %a "$mpi run")" 700
        assert_equal "$(grep -c 'Entered barrier' "$mpi run/timing")" 4
        assert_equal "$(sed -n 's/^directory *//p' "$mpi run/dirinfo")" \
            "$(printf '%s\n' "$PWD" /dev "$PWD" /dev)"
        assert_equal "$(cat "$mpi run"/*.out | sort)" "$(sort <<<"$output")"
    done
}

@test "dirinfo agrees with stat and findmnt" {
    trace --dir made -- mkdir made
    field() { sed -n "s/^  $1  *//p" run/dirinfo | head -n 1; }
    assert_equal "$(field 'block size')" "$(stat -f -c %s .)"
    assert_equal "$(field 'total bytes')" "$(($(stat -f -c '%b * %S' .)))"
    assert_equal "$(field mount) $(field type)" "$(findmnt -nr -o TARGET,FSTYPE -T . | tail -n 1)"
    assert_equal "$(grep -c '^  error  *No such file' run/dirinfo)" 1
    assert_equal "$(grep -c '^  free inodes' run/dirinfo)" 3
}

@test "runs without -o get names of their own" {
    local pids=() pid
    for _ in 1 2 3; do
        lanltrace -- /bin/true 3>&- &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid"; done
    assert_equal "$(printf '%s\n' ./*/SUMMARY |
        grep -cE '^./lanltrace-true-[0-9]{8}-[0-9]{6}(-[23])?/')" 3
}

@test "the exit status is the job's" {
    local mpi script untraced
    for mpi in "${MPIS[@]}"; do
        for script in 'exit 7' 'kill -KILL $$'; do
            run timeout 120 "mpirun.$mpi" -n 1 sh -c "$script"
            untraced=$status
            [ "$untraced" != 0 ]
            run "-$untraced" trace "mpirun.$mpi" -n 1 sh -c "$script"
            [ -s run/SUMMARY ]
        done
    done
    run -42 trace -- sh -c 'exit 42'
}

@test "lanltrace dies of the signal that killed the program" {
    # Unlike a shell, xargs tells death by a signal from an exit status of 128 and up.
    run -125 xargs lanltrace -o run -- sh -c 'kill -USR2 $$' </dev/null
    assert_contains "$output" "terminated by signal $(kill -l USR2)"
    [ -s run/SUMMARY ]
}

@test "stdin reaches rank 0 whole, past the probe" {
    local mpi
    for mpi in "${MPIS[@]}"; do
        seq 1000 | lanltrace -o "$mpi" "mpirun.$mpi" -n 1 cat >copy
        seq 1000 | cmp - copy
        grep -q 'Entered barrier' "$mpi/timing"
    done
}

@test "a program finds its environment, descriptors, limits and signals as untraced" {
    local command
    odd_state() (
        ulimit -Sn 200
        exec 7</dev/null <&-
        PMI_RANK=3 PMI_SIZE=4 env --ignore-signal=HUP,CHLD,PIPE --block-signal=USR1,TERM "$@"
    )
    for command in env 'ls /proc/self/fd' 'cat /proc/self/limits' \
        'grep -E Sig(Blk|Ign) /proc/self/status'; do
        rm -rf run
        # shellcheck disable=SC2086
        assert_equal "$(odd_state lanltrace -o run -- $command)" "$(odd_state $command)"
    done
    assert_equal "$(events run .rank | sort -u)" 0
}

@test "a rank finds the variables that describe its command as untraced" {
    local show=(printenv _ OMPI_COMMAND OMPI_ARGV)
    assert_equal "$(lanltrace --no-skew -o run mpirun.openmpi -n 1 "${show[@]}")" \
        "$(mpirun.openmpi -n 1 "${show[@]}")"
}

@test "the launcher inherits no descriptor from the probe or the run" {
    write_script bin/mpirun 'ls /proc/self/fd >descriptors; exec mpirun.mpich "$@"'
    lanltrace -o run bin/mpirun -n 1 cp descriptors traced
    bin/mpirun -n 1 true
    assert_equal "$(cat traced)" "$(cat descriptors)"
}

@test "the launcher gets more descriptors, and the ranks the user's limit" {
    ulimit -Sn 64
    run -0 --separate-stderr trace mpirun.mpich -n 24 sh -c 'ulimit -Sn'
    assert_equal "$(uniq -c <<<"$output" | xargs)" "24 64"
    assert_contains "$stderr" "24 ranks"
}

@test "each program of a : list is traced once" {
    local mpi
    make_app app
    for mpi in "${MPIS[@]}"; do
        trace "mpirun.$mpi" -n 2 ./app -n 'a b' : -n 1 lanltrace-tracer -- ./app -- $'\xff'
        assert_equal "$(cat out.*)" $'[-n][a b][-n][a b][--][\xff]'
        assert_equal "$(writes)" $'0 9\n1 9\n2 7'
    done
}

@test "app and config files work as users save them, with any settings" {
    local launch
    mkdir 'odd #dir'
    cd 'odd #dir'
    make_app app
    printf '\xef\xbb\xbf# two programs\r\n\r\n-n 1\t./app a  b \r\n  -n 1 ./app c # last' >list
    printf 'write\r\n' >my.filter
    for launch in "mpirun.openmpi --app" "mpirun.mpich -configfile"; do
        rm -rf run
        # shellcheck disable=SC2086
        lanltrace -o run --filter-file my.filter --path 'odd #dir/+out|//' $launch list
        assert_equal "$(cat out.*)" '[a][b][c]'
        assert_equal "$(writes)" $'0 6\n1 3'
        assert_equal "$(events run .call | sort -u)" write
        assert_equal "$(grep -c 'Entered barrier' run/timing)" 4
    done
}

@test "a program is found where the launcher would find it, and keeps its name" {
    mkdir work tools
    cp /bin/cat work/show
    cp /bin/cat tools/false
    shown() { trace "$@" /proc/self/cmdline | tr '\0' ' '; }
    assert_equal "$(cd work && shown mpirun.openmpi -n 1 show)" "show /proc/self/cmdline "
    assert_equal "$(shown mpirun.openmpi -n 1 -wdir work show)" "show /proc/self/cmdline "
    assert_equal "$(shown mpirun.openmpi -n 1 -path tools false)" "false /proc/self/cmdline "
    assert_equal "$(shown mpirun.mpich -n 1 -wdir work ./show)" "./show /proc/self/cmdline "
    assert_equal "$(shown mpirun.mpich -n 1 -genv PATH "$PWD/work" show)" "show /proc/self/cmdline "
}

@test "TERM and HUP end an MPI job as untraced, and the run is finished without a last probe" {
    local mpi signal untraced job=(-n 1 sh -c 'echo >ready; exec sleep 100')
    for mpi in "${MPIS[@]}"; do
        for signal in TERM HUP; do
            start "mpirun.$mpi" "${job[@]}"
            wait_until test -s ready
            end_with "$signal"
            untraced=$ended
            # Hydra's own status after TERM depends on a race.
            [ "$mpi $signal" != "mpich TERM" ] || untraced='0|15'

            start lanltrace -o run "mpirun.$mpi" "${job[@]}"
            wait_until test -s ready
            end_with "$signal"
            [[ $ended =~ ^($untraced)$ ]]
            assert_equal "$(events run 'select(.path == $here + "/ready") | .bytes // empty')" 1
            assert_equal "$(grep -c 'Entered barrier' run/timing)" 1
            assert_equal "$(grep -c '^# File systems' run/dirinfo)" 2
        done
    done
}

@test "the job gets each signal once, whether sent to lanltrace or to the group" {
    local signal target expected=
    start lanltrace -o run -- "$WORKLOADS/count_signals"
    wait_until grep -q ready stdout
    for signal in TERM HUP INT QUIT USR1; do
        for target in "$started" "-$started"; do
            expected+=" $signal"
            kill "-$signal" -- "$target"
            # Signals are passed on in turn, so by USR2 any second copy has arrived too.
            wait_until last_line_is "$signal"
            kill -USR2 "$started"
            wait_until last_line_is USR2
        done
    done
    end_with ALRM
    assert_equal "$ended" 0
    assert_equal "$(grep -v USR2 stdout | xargs)" "ready$expected ALRM"
}

@test "a signal during the first probe keeps the job from starting" {
    write_script bin/mpirun 'case "$*" in *probe*) echo >ready; exec sleep 100 ;; esac
        exec mpirun.mpich "$@"'
    start lanltrace -o run bin/mpirun -n 1 touch ran
    wait_until test -s ready
    end_with TERM
    assert_equal "$ended" 143
    [ ! -e ran ]
}

@test "a failed probe does not stop the job" {
    write_script bin/mpirun 'case "$*" in *probe*) exit 1 ;; esac; exec mpirun.mpich "$@"'
    run -0 --separate-stderr lanltrace -o run bin/mpirun -n 1 echo ran
    assert_equal "$output" ran
    assert_contains "$stderr" "clock probe"
    assert_equal "${stderr_lines[-1]}" "lanltrace: the run is in run"
}

@test "progress shows on a terminal, and only there" {
    TERM=xterm script -qec 'lanltrace -o run -- true' typescript </dev/null
    grep -q $'collecting records...\r\e\\[K' typescript
    run -0 trace -- true
    assert_equal "$(grep -c $'\e' <<<"$output")" 0
}

@test "an installed tree works when moved, without the checkout" {
    make -s -C "$ROOT" BUILD="$BUILT" -o all install DESTDIR="$PWD/stage" PREFIX='/opt/my tools'
    mv 'stage/opt/my tools' 'moved tools'
    make_app app
    PATH=/usr/bin:/bin 'moved tools/bin/lanltrace' -o run mpirun.mpich -n 2 ./app x
    assert_equal "$(writes)" $'0 3\n1 3'
    assert_equal "$(grep -c 'Entered barrier' run/timing)" 4
    assert_contains "$('moved tools/bin/lanltrace' --dry-run -- true)" "$PWD/moved tools/bin/"
}
