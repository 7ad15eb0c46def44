#!/usr/bin/env bats
# The outputs do not depend on the number of cores that made them.
load ../support/helpers

on_one_core() {
    taskset -c "$(taskset -pc $$ | grep -oE '[0-9]+$')" "$@"
}

assert_same_on_any_cores() {
    local format
    cp -r run copy
    lanltrace finish run
    on_one_core lanltrace finish copy
    diff -r run copy
    for format in text json html; do
        cmp <(lanltrace report --format "$format" run) <(on_one_core lanltrace report --format "$format" run)
    done
}

@test "many ranks" {
    "$TOOLS/make_run" run 20 20000 random
    assert_same_on_any_cores
}

@test "one rank, whose frames are shared out" {
    mkdir tree
    for file in {1..1500}; do echo data >"tree/$file"; done
    lanltrace --no-text -o run -- sh -c 'cp -r tree other & cp -r tree third; wait'
    assert_same_on_any_cores
    assert_equal "$(cat run/*.trace | grep -c ' openat(.*/tree\|"tree/')" \
        "$(lanltrace export run --format text | grep -c ' openat(.*/tree\|"tree/')"
}
