/* How long single calls on the app's files take. */
#pragma once

#include "filters/syscall.h"
#include "reports/analysis/deed.h"
#include "reports/analysis/file.h"

enum {
    LATENCY_STEPS = 16, /* in each doubling */
    LATENCY_BINS = 40 * LATENCY_STEPS,
    SLOWEST_CALLS = 10,
};

struct histogram {
    uint64_t count, sum_ns, longest_ns;
    uint64_t bins[LATENCY_BINS];
};

struct slow_call {
    int64_t start, duration, bytes, number, tid;
    uint32_t rank;
    enum activity activity;
    bool is_lock;
    const struct file *file;
    const struct site *site; /* or NULL */
};

struct slow_calls {
    struct slow_call items[SLOWEST_CALLS]; /* the slowest first */
    size_t count;
};

struct operation {
    uint64_t calls, failures, time_ns;
};

struct latencies { /* all zeros is none */
    struct histogram by_activity[ACTIVITIES];
    struct slow_calls slowest;
    struct operation metadata[SYSCALL_LIMIT];
};

void histogram_add(struct histogram *histogram, int64_t ns);
void histogram_merge(struct histogram *sum, const struct histogram *more);
/* To 4%. */
uint64_t histogram_percentile(const struct histogram *histogram, int percent);

void slow_calls_add(struct slow_calls *calls, const struct slow_call *call);
static inline bool slow_calls_want(const struct slow_calls *calls, int64_t duration)
{
    return calls->count < SLOWEST_CALLS || duration > calls->items[SLOWEST_CALLS - 1].duration;
}

/* A request's latency is the time until its completion was seen. */
void latencies_add(struct latencies *latencies, const struct event *event, const struct deed *deed,
                   const struct file *file);
void latencies_merge(struct latencies *sum, const struct latencies *more);
