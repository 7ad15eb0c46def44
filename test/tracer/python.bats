#!/usr/bin/env bats
load ../support/helpers
load ../support/stacks
load ../support/python

teardown() {
    end_job
}

@test "the system's stripped Python shows its lines in stacks, endings and crashes" {
    check_python /usr/bin/python3
}
