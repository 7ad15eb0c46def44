/* What some of a replay's threads have measured. Times are from the replay's start. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "reports/analysis/interval.h"

enum {
    SCORED_PHASES_MAX = 1024
};

struct score { /* all zeros is nothing yet */
    int64_t end;
    uint64_t differences; /* calls whose result was not the job's */
    char first_difference[512];
    struct phase_score {
        struct interval time;
        int64_t call_ns;
    } phases[SCORED_PHASES_MAX];
};

static inline size_t score_size(size_t phases)
{
    return offsetof(struct score, phases) + phases * sizeof(struct phase_score);
}

static inline void phase_score_add(struct phase_score *sum, const struct phase_score *more)
{
    interval_widen(&sum->time, more->time);
    sum->call_ns += more->call_ns;
}
