#!/usr/bin/env bats
# Programs in namespaces of their own. Apptainer itself is in conda/.
# shellcheck disable=SC2016 # the jobs' variables
load ../support/helpers
load ../support/worlds

IN_NAMESPACE=(unshare --user --map-root-user --mount)

@test "a program that exists only in the container has lines" {
    needs_namespaces
    mkdir image
    lanltrace --calls callee_add -o run -- "${IN_NAMESPACE[@]}" sh -c \
        'mount -n -t tmpfs none image; cp "$0"/callers "$0"/libcallee.so image; image/callers tail' "$WORKLOADS/calls"
    assert_equal "$(lanltrace calls run --format ssv | sed 's|;/[^;]*/|;|')" \
        "callee_add;$(marked_line workloads/calls/callers.c tail);2"
    lanltrace --calls callee_add -o outside -- "$WORKLOADS/calls/callers" tail
    [ ! -e outside/records/code ]
}

@test "a file system's server gets a tracer of its own, and stays part of its rank" {
    cp /bin/sh squashfuse
    run -7 timeout 100 lanltrace --no-skew -o run mpirun.mpich -n 1 sh -c \
        './squashfuse -c "printf x >data; grep TracerPid /proc/self/status"; grep TracerPid /proc/self/status; exit 7'
    [ "${lines[0]}" != "${lines[1]}" ]
    assert_equal "$(writers run)" "0:0 data 0 1"
    assert_equal "$(summary_of run 'ranks|world|trace')" $'ranks: 1\ntrace: complete'
}

@test "with the /proc of another PID namespace, the job runs and the run is incomplete" {
    needs_namespaces
    run -5 timeout 100 "${IN_NAMESPACE[@]}" --pid --fork lanltrace -o run -- sh -c 'printf x >data; exit 5'
    assert_equal "$(<data)" x
    assert_equal "$(lanltrace export run 2>/dev/null)" ""
    grep 'rank 0: not traced, because /proc is that of another PID namespace' run/SUMMARY
}

@test "a setuid starter is warned of, with the way out" {
    write_script prefix/bin/apptainer 'exit 0'
    write_script prefix/libexec/apptainer/bin/starter-suid 'exit 0'
    chmod u+s prefix/libexec/apptainer/bin/starter-suid
    run -0 lanltrace --dry-run mpirun.mpich -n 2 prefix/bin/apptainer exec image.sif app
    assert_contains "$output" "add --userns, as in: apptainer exec --userns IMAGE"
    run -0 lanltrace --dry-run mpirun.mpich -n 2 prefix/bin/apptainer exec --userns image.sif app
    [[ $output != *setuid* ]]
}

@test "so is an image that srun starts the tracer in" {
    local option
    write_script bin/srun 'exit 1'
    for option in --container=bundle --container-image=image; do
        run -0 lanltrace --dry-run -o run bin/srun "$option" app
        assert_contains "$output" "unless $BUILT/bin and $PWD/run are mounted there"
    done
}
