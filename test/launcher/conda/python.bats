#!/usr/bin/env bats
load ../../support/helpers
load ../../support/stacks
load ../../support/python

teardown() {
    end_job
}

@test "CPython 3.9 to 3.14 show their lines in stacks, endings and crashes" {
    local minor
    for minor in 9 10 11 12 13 14; do
        echo "3.$minor"
        check_python "$BUILT/conda/python3.$minor/bin/python"
    done
}
