# What any version of Python must show. Load it after helpers and stacks.

python_places() {
    grep -o '[a-z<>]* at nested.py:[0-9]*' "$@" | xargs
}

# expected_places INNERMOST_MARK
expected_places() {
    local file=workloads/nested.py
    echo "<module> at $(marked_line $file module) solve at $(marked_line $file solve)" \
        "refine at $(marked_line $file "$1")"
}

shows_resting_python() {
    [ "$(lanltrace stacks run | python_places)" = "$(expected_places rest)" ]
}

# check_python INTERPRETER
check_python() {
    rm -rf run
    start_job lanltrace --no-skew -o run -- "$1" "$ROOT/test/workloads/nested.py" rest
    wait_until shows_resting_python
    kill -TERM "$JOB"
    wait "$JOB" || true
    assert_equal "$(python_places run/ending.txt)" "$(expected_places rest)"

    rm -rf run
    run -139 lanltrace --no-skew -o run -- "$1" "$ROOT/test/workloads/nested.py" crash
    assert_contains "$(python_places run/crash.txt)" "$(expected_places crash)"
}
