#!/usr/bin/env bats
# Jobs on three hosts whose monotonic clocks are 1000 s apart. Root is needed only where the kernel
# forbids user namespaces; elsewhere the jobs run as an unprivileged user.
load ../support/helpers

TURNS=30

setup() {
    WORK=$(mktemp -d /tmp/lanltrace-hosts.XXXXXX)
    export HOME=$WORK TMPDIR=$WORK
    cd "$WORK" || return
    CLUSTER=("$ROOT/test/support/hosts/cluster")
    local nobody=(setpriv --reuid 65534 --regid 65534 --clear-groups)
    if chown 65534 "$WORK" && "${nobody[@]}" "${CLUSTER[@]}" "$BUILT/bin/lanltrace" --version; then
        CLUSTER=("${nobody[@]}" "${CLUSTER[@]}")
    elif ! "${CLUSTER[@]}" true; then
        skip "cannot make network and time namespaces"
    fi
    export XDG_CACHE_HOME=$WORK/cache OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    export OMPI_MCA_btl=self,tcp
    local agent=$ROOT/test/support/hosts/agent
    OPENMPI=(mpirun.openmpi --mca plm_rsh_agent "$agent" -H "h1:2,h2:2,h3:2")
    MPICH=(mpirun.mpich -launcher rsh -launcher-exec "$agent" -hosts "h2,h3,h1" -n 6)
    APP=("$WORKLOADS/take_turns" "$WORK/turns" "$TURNS")
}

teardown() {
    rm -rf "$WORK"
}

on_cluster() {
    timeout -k 5 120 "${CLUSTER[@]}" "$@"
}

assert_true_order() {
    # shellcheck disable=SC2016 # jq's variable
    assert_equal "$(events run 'select(.op == "write" and .path == $here + "/turns") | .offset')" \
        "$(seq 0 $((TURNS - 1)))"
}

# assert_clocks HOST...: rank 0's first. A wall clock would order the writes too, since namespaces
# share it, so this also asks for a bound, which only round trips give.
assert_clocks() {
    cat run/timing
    assert_equal "$(awk -F '[ =]' -v reference="${1#h}" '
        function within(value, bound) { return value <= bound && -value <= bound }
        $1 == "clock" {
            truth = 1000 * (substr($2, 2) - reference)
            print $2, ($10 ~ /^0\.[0-9]+$/ && within($4 - truth, $10) && within($6, $10 + 0.01))
        }' run/timing)" "$(printf '%s 1\n' "$@")"
}

barrier_lines() {
    grep -c ' barrier at ' run/timing
}

@test "Open MPI: writes made in turn come out in true order" {
    on_cluster lanltrace -o run "${OPENMPI[@]}" "${APP[@]}"
    assert_true_order
    assert_clocks h1 h2 h3
    assert_equal "$(barrier_lines)" 24
}

@test "MPICH: the same, with a host behind rank 0's" {
    on_cluster lanltrace -o run "${MPICH[@]}" "${APP[@]}"
    assert_true_order
    assert_clocks h2 h1 h3
    assert_equal "$(barrier_lines)" 24
}

@test "--no-skew: the samples taken during the run serve" {
    on_cluster lanltrace -o run --no-skew "${MPICH[@]}" "${APP[@]}"
    assert_true_order
    assert_clocks h2 h1 h3
    assert_equal "$(barrier_lines)" 0
}

@test "a job that dies with no probe at all is still in true order" {
    run -137 on_cluster lanltrace -o run --no-skew "${OPENMPI[@]}" "${APP[@]}" die
    assert_true_order
    assert_clocks h1 h2 h3
}

@test "when lanltrace is killed before the second probe, finish corrects the clocks" {
    # shellcheck disable=SC2016 # for the inner shell
    on_cluster bash -c '
        lanltrace -o run "$@" &
        until [ -s turns ]; do sleep 0.01; done
        kill -KILL $!
        while [ -n "$(pgrep take_turns)" ]; do sleep 0.05; done
        lanltrace finish run' - "${OPENMPI[@]}" "${APP[@]}"
    assert_true_order
    assert_clocks h1 h2 h3
    assert_equal "$(barrier_lines)" 12
}

@test "the probe runs on hosts that do not see the cache" {
    # shellcheck disable=SC2016 # for the inner shell
    on_cluster bash -ec '
        mkdir cache
        mount --no-mtab -t tmpfs -o mode=700 cache cache
        exec lanltrace -o run "$@"' - "${OPENMPI[@]}" true
    assert_equal "$(ls cache)" ""
    assert_equal "$(barrier_lines)" 24
}

@test "a file on a shared disk is one from every host, and those on local disks are not" {
    # shellcheck disable=SC2016 # the ranks' variable
    on_cluster lanltrace --no-skew -o run "${MPICH[@]}" sh -c 'printf x >>shared; printf x >>/dev/shm/local'
    assert_equal "$(lanltrace report run --format json | jq -r '.files[] | select(.writes > 0) | "\(.path | sub(".*/"; "")) \(.writes)"')" \
        $'shared 6\nlocal 2\nlocal 2\nlocal 2'
}

@test "ranks that a script starts on other hosts make the run incomplete" {
    # As sshd does, a server that is no part of the job runs the command.
    mkfifo -m 666 request reply
    # shellcheck disable=SC2016
    write_script ssh 'echo "$*" >request; read -r _ <reply'
    write_script job.sh 'mpirun.mpich -launcher rsh -launcher-exec ./ssh -hosts head,h1 -n 2 true'
    on_cluster sh -c "(read -r line <request; '${MPICH[4]}' \$line; echo >reply) & lanltrace -o run -- ./job.sh"
    grep -x 'trace: *incomplete.*' run/SUMMARY
    # shellcheck disable=SC2016
    grep 'rank 1:1: not traced.*put `lanltrace` before that launcher' run/SUMMARY
}
