/* Asynchronous requests on the app's files: how long they were under way, and how many at once. */
#pragma once

#include "reports/analysis/deed.h"

struct queueing {                 /* all zeros is none */
    uint64_t requests, completed; /* the second: those whose completions were seen */
    uint64_t latency_ns, busy_ns; /* of those: the sum, and the time with any under way */
    uint64_t blocked_ns;          /* in the calls that submit and wait */
    uint64_t greatest_depth;      /* on one rank */
};

/* Of one rank. */
struct request_depth { /* all zeros at first */
    int64_t *ends;     /* a heap, with the earliest on top */
    size_t count, capacity;
    int64_t busy_until;
};

void queueing_add(struct queueing *queueing, struct request_depth *depth,
                  const struct call_record *call, const struct deed *deed);
void queueing_merge(struct queueing *sum, const struct queueing *more);

static inline double queueing_mean_depth(const struct queueing *queueing)
{
    return queueing->busy_ns ? (double)queueing->latency_ns / (double)queueing->busy_ns : 0;
}
