/* Exact sums over a set of calls: those of a file, a rank, a mount or the job. */
#pragma once

#include <stdbool.h>

#include "reports/analysis/interval.h"

enum activity {
    READING,
    WRITING,
    METADATA, /* every other call on a file */
    SYNCING,
    ACTIVITIES,
};

/* Kinds of call that a finding may be about. */
enum symptom {
    SYMPTOM_SMALL,
    SYMPTOM_MISALIGNED,
    SYMPTOM_BACKWARD,
    SYMPTOM_LOOKUP,
    SYMPTOM_FAILED_OPEN,
    SYMPTOM_LOCK,
    SYMPTOM_SYNC,
    SYMPTOM_FAILED_IO, /* a read, a write or a sync that failed for good */
    SYMPTOMS,
};

enum {
    DIRECTIONS = WRITING + 1,
    TRANSFERS = 1 << READING | 1 << WRITING, /* as a set of activities */
    SIZE_BINS = 10,
    SMALL_REQUEST_LIMIT = 1 << 20,
};

/* Darshan's bins. Each includes its limit. */
extern const struct size_bin {
    int64_t limit;
    const char *name;
} size_bins[SIZE_BINS];

extern const char *const activity_names[ACTIVITIES];

struct flow { /* the requests of one direction */
    uint64_t bytes;
    uint64_t sizes[SIZE_BINS];
    uint64_t sequential, consecutive, misaligned; /* as Darshan defines them */
    uint64_t small_bytes;
    uint64_t large_misaligned; /* a block or more */
    struct interval time;
    uint64_t busy_ns; /* the time of the I/O itself, as docs/reports.md defines it; or 0 */
};

struct incidence {
    uint64_t count, time_ns;
};

struct traffic { /* all zeros is none */
    /* Reads and writes count only if they succeeded; their time counts anyway. */
    uint64_t calls[ACTIVITIES], time_ns[ACTIVITIES];
    struct flow flows[DIRECTIONS];
    uint64_t failures, opens;
    struct incidence symptoms[SYMPTOMS];
};

struct deed;
void traffic_count(struct traffic *traffic, const struct deed *deed);
/* Of the two busy times it keeps the longer. */
void traffic_add(struct traffic *sum, const struct traffic *more);
void traffic_forget_busy_time(struct traffic *traffic);
uint64_t traffic_bytes(const struct traffic *traffic);
uint64_t traffic_requests(const struct traffic *traffic);
uint64_t traffic_calls(const struct traffic *traffic);
uint64_t traffic_time(const struct traffic *traffic);
struct interval traffic_span(const struct traffic *traffic);
/* Bytes a second; 0 for no time. */
uint64_t rate_of(uint64_t bytes, uint64_t ns);
