#!/usr/bin/env bats
# Replays on the three hosts of hosts/cluster, and on small disks.
# shellcheck disable=SC2016 # the scripts are for inner shells
load ../support/helpers
load ../support/replay

@test "ranks on three hosts replay a job, and files on the hosts' own disks stay apart" {
    mkdir job local
    export ROOT WORKLOADS
    TMPDIR=$PWD timeout -k 5 150 "$ROOT/test/support/hosts/cluster" bash -ec '
        agent=$ROOT/test/support/hosts/agent lanltrace=$(command -v lanltrace)
        launch=(mpirun.mpich -launcher rsh -launcher-exec "$agent" -hosts h1,h2,h3 -n 3)
        (cd job && lanltrace -o ../run --no-skew "${launch[@]}" unshare --mount sh -ec "
            mount -t tmpfs own ../local; head -c 100\$PMI_RANK /dev/zero >../local/scratch
            if [ \$PMI_RANK = 2 ]; then head -c 5000 /dev/zero >made; mv made input; fi
            until test -e input; do sleep 0.05; done; dd if=input of=output.\$PMI_RANK bs=3000")
        lanltrace -o again --no-skew "${launch[@]}" "$lanltrace" replay run --into copy --fast' 3>&-
    same_as_job .host
    assert_equal "$(files_in "copy$PWD/local" | cut -d' ' -f1 | paste -sd' ')" "scratch scratch~fs2 scratch~fs3"
    assert_equal "$(files_in "copy$PWD/local" | cut -d' ' -f2 | sort | paste -sd' ')" "1000 1001 1002"
}

@test "a disk that is too small is refused, and one that fills up ends every rank" {
    mkdir job small
    (cd job && timeout 60 lanltrace -o ../run --no-skew mpirun.mpich -n 2 sh -c \
        'echo >first; sleep 1; [ "$PMI_RANK" = 0 ] || head -c 1M /dev/zero >second')
    run -1 unshare --mount sh -c 'mount -t tmpfs -o size=512k small small; exec lanltrace replay run --into small'
    assert_equal "$(sed -E 's/[0-9.]+ KiB/N/' <<<"${lines[-1]}")" "lanltrace: small has only N free"

    run -1 unshare --mount sh -c 'mount -t tmpfs -o size=2m small small
        (until test -e "small/copy$PWD/job/first"; do sleep 0.01; done; head -c 1500k /dev/zero >small/other) &
        exec timeout 60 mpirun.mpich -n 2 lanltrace replay run --into small/copy'
    assert_contains "$output" "lanltrace: rank 1 on $HOSTNAME: cannot write small/copy$PWD/job/second: No space left on device"
}
