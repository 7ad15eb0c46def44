/* Maps the recorder's time stamps to CLOCK_MONOTONIC. They are cycle counts where the kernel itself
 * keeps time by them, and monotonic time elsewhere. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct clock_pair {
    uint64_t ticks;
    int64_t time;
};

struct ring_clock {
    bool uses_cycles;
    struct clock_pair now;       /* the last sample */
    struct clock_pair rate_base; /* an earlier one */
    double ns_per_tick;
};

void ring_clock_init(struct ring_clock *clock);
/* Takes a sample. Stamps are converted along the line through the last two. */
void ring_clock_sample(struct ring_clock *clock);

static inline int64_t ring_clock_convert(const struct ring_clock *clock, uint64_t ticks)
{
    /* No true stamp is years old: the bound keeps an overwritten one from overflowing. */
    int64_t age = (int64_t)((clock->now.ticks - ticks) & ((UINT64_C(1) << 56) - 1));
    return clock->now.time - (int64_t)((double)age * clock->ns_per_tick);
}
