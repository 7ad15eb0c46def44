#include "tracer/fast/ring_clock.h"

#include "common/base/clock.h"
#include "common/launch/proc.h"
#include "tracer/arch/registers.h"

enum {
    UNDISTURBED_NS = 500,
    SAMPLE_TRIES = 8,
};

static struct clock_pair take_pair(bool uses_cycles)
{
    struct clock_pair pair;
    if (!uses_cycles) {
        pair.time = monotonic_ns();
        pair.ticks = pair.time;
        return pair;
    }
    for (int try = 0; try < SAMPLE_TRIES; try++) {
        uint64_t before = read_cycles_in_order();
        pair.time = monotonic_ns();
        pair.ticks = read_cycles_in_order();
        if (pair.ticks - before < cycles_in(UNDISTURBED_NS))
            break;
    }
    return pair;
}

void ring_clock_init(struct ring_clock *clock)
{
    char source[32];
    proc_read("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
              sizeof source);
    clock->uses_cycles = strcmp(source, CYCLE_CLOCK_SOURCE "\n") == 0;
    clock->now = clock->rate_base = take_pair(clock->uses_cycles);
    clock->ns_per_tick = 0;
}

void ring_clock_sample(struct ring_clock *clock)
{
    clock->now = take_pair(clock->uses_cycles);
    int64_t span = clock->now.time - clock->rate_base.time;
    /* Over a shorter span, the samples' own noise would show in the rate. */
    if (span < MILLISECOND_NS && clock->ns_per_tick > 0)
        return;
    clock->ns_per_tick = (double)span / (double)(clock->now.ticks - clock->rate_base.ticks);
    clock->rate_base = clock->now;
}
