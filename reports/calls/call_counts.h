/* How often each library function was called from each line, and for how long. */
#pragma once

#include "common/base/rank_set.h"
#include "reports/reader/run.h"

struct rank_time {
    uint32_t rank;
    uint64_t ns;
};

struct call_count {
    const struct site *site; /* one of those that have this function and location */
    uint64_t calls, bytes, time_ns;
    uint64_t unsized; /* calls whose bytes are not known */
    uint64_t ranks;
    /* Of the ranks' own sums; then of single calls, unless none of them ended. */
    struct rank_time least, most;
    struct rank_time shortest, longest;
    bool has_ended;
};

struct call_counts {
    struct call_count *rows;
    size_t count;
};

/* For these ranks, or all if there are none: together, or else one after the other. The rows of
 * each come by function, then by location. The caller frees `rows`. */
struct call_counts call_counts_gather(const struct run *run, const struct rank_set *ranks,
                                      bool by_rank);
