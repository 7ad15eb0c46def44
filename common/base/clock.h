#pragma once

#include <stdint.h>
#include <time.h>

#define MILLISECOND_NS INT64_C(1000000)
#define SECOND_NS INT64_C(1000000000)

static inline int64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * SECOND_NS + now.tv_nsec;
}

static inline int64_t monotonic_ns(void)
{
    return clock_ns(CLOCK_MONOTONIC);
}

/* Add this to a monotonic time of this host to get its time since the epoch. */
static inline int64_t wall_minus_monotonic_ns(void)
{
    /* A page fault or a lost core between the two readings only ever lowers the difference. */
    int64_t best = INT64_MIN;
    for (int tries = 0; tries < 3; tries++) {
        int64_t wall = clock_ns(CLOCK_REALTIME), difference = wall - monotonic_ns();
        best = difference > best ? difference : best;
    }
    return best;
}
