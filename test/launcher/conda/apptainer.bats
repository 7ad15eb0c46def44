#!/usr/bin/env bats
# An MPI program that exists only in an image. This Apptainer does not work for root.
load ../../support/helpers
load ../../support/stacks

PATH=$PATH:$BUILT/conda/apptainer/bin
# Ranks in user namespaces of their own cannot open each other's descriptors.
export UCX_POSIX_USE_PROC_LINK=n

setup_file() {
    local library
    cd "$BATS_FILE_TMPDIR" || return
    mkdir -p image/{opt,etc,tmp,proc,sys,dev,var/tmp,bin}
    cp /bin/sh image/bin
    cp "$WORKLOADS"/{calls/messages,calls/stuck,crashes/failing}.mpich image/opt
    for library in $(ldd image/opt/* /bin/sh | grep -o '[[:space:]]/[^ ]*' | sort -u); do
        cp -L --parents "$library" image
    done
    apptainer build image.sif image
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    ulimit -c 0
    IN_IMAGE=(apptainer exec "$BATS_FILE_TMPDIR/image.sif")
    [ -w /dev/fuse ] || IN_IMAGE=(apptainer exec --unsquash "$BATS_FILE_TMPDIR/image.sif")
}

teardown() {
    end_job
}

@test "calls have lines, and the runtime's files are set apart" {
    timeout 100 lanltrace --no-skew --calls 'MPI_.*' -o run mpirun.mpich -n 2 "${IN_IMAGE[@]}" /opt/messages.mpich
    grep -x 'trace: *complete' run/SUMMARY
    assert_contains "$(lanltrace calls run --format ssv)" "/$(marked_line workloads/calls/messages.c send);1000"
    assert_equal "$(lanltrace report run --format json | jq -r '.files[] | select(.reads + .writes > 0) | .path')" "$PWD/data"
}

@test "a crash report shows the app" {
    run ! timeout 100 lanltrace --no-skew -o run mpirun.mpich -n 4 "${IN_IMAGE[@]}" /opt/failing.mpich segv
    assert_contains "$(head -1 run/crash.txt)" "got SIGSEGV"
    grep -E '^ +main@failing.c:[0-9]+$' run/crash.txt
}

@test "so do stacks, traced or not" {
    start_job lanltrace --no-skew -o run mpirun.mpich -n 4 "${IN_IMAGE[@]}" /opt/stuck.mpich ring
    await_text "ring at $(marked_line workloads/calls/stuck.c ring)"
    end_job
    start_ranks 4 "${IN_IMAGE[@]}" /opt/stuck.mpich ring
    await_text "ring at $(marked_line workloads/calls/stuck.c ring)"
}
