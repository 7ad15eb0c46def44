# Runs workloads under each way of tracing. Loaded after helpers.

ENGINES=(plain ptrace auto eager eager_uncounted)

# trace_with ENGINE [OPTIONS] -- COMMAND...: runs in ENGINE/, leaving ENGINE.run and ENGINE.stdout.
# "eager" rewrites each site at its first call, so that short workloads take the fast path. It
# takes no stacks, for which the first calls would stop all the same.
trace_with() {
    local engine=$1 prefix=() options=()
    shift
    case $engine in
    plain) options=(--engine ptrace --uncaptured off) ;;
    ptrace) options=(--engine ptrace) ;;
    eager) prefix=(env LANLTRACE_HOT_AFTER=1) options=(--no-io-sites) ;;
    eager_uncounted) prefix=(env LANLTRACE_HOT_AFTER=1) options=(--uncaptured off) ;;
    esac
    mkdir -p "$engine"
    (cd "$engine" && exec timeout "$JOB_SECONDS" "${prefix[@]}" lanltrace "${options[@]}" -o "../$engine.run" "$@") \
        >"$engine.stdout" 3>&- 4>&-
}

# local_events ENGINE: CALL PATH [OP OFFSET BYTES] [ERRNO] for each event on a file in ENGINE/.
local_events() {
    # shellcheck disable=SC2016 # jq's variables
    events "$1.run" '"\($here)/'"$1"'/" as $in | select(.path // "" | startswith($in))
        | [.call, (.path | ltrimstr($in)), (select(.op) | .op, .offset, .bytes), .errno // empty]
        | map(tostring) | join(" ")'
}

# check_stated_events WORKLOAD SCENARIO: every engine logs exactly the events that it prints.
check_stated_events() {
    local engine
    for engine in "${ENGINES[@]}"; do
        echo "engine $engine"
        trace_with "$engine" -- "$WORKLOADS/$1" "$2"
        [ -s "$engine.stdout" ]
        assert_equal "$(local_events "$engine")" "$(with_own_calls "$(cat "$engine.stdout")")"
    done
    [ "$(route_count eager "fast path")" -gt 0 ]
}

# route_count ENGINE "fast path"|"ptrace stops": the sum over all processes.
route_count() {
    cat "$1.run"/*.summary | awk -F': *' -v route="$2" '$1 == route { sum += $2 } END { print sum + 0 }'
}

# uncaptured_count ENGINE CALL: the sum over all processes.
uncaptured_count() {
    awk -v call="$2" 'FNR == 1 { below = 0 } /UNCAPTURED/ { below = 1 }
        below && $1 == call { sum += $2 } END { print sum + 0 }' "$1.run"/*.summary
}

# assert_writes_tile_files ENGINE SIZE: the logged writes, all of SIZE bytes, cover each file in
# ENGINE/ exactly once and in order.
assert_writes_tile_files() {
    assert_equal "$(local_events "$1" | awk -v size="$2" '$3 == "write" {
            if ($4 != end[$2] + 0 || $5 != size) print "out of place:", $0; end[$2] += $5 }
        END { for (name in end) print name, end[name] }' | sort)" \
        "$(find "$1" -type f -printf '%f %s\n' | sort)"
}
