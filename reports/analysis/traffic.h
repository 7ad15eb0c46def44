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

enum {
    DIRECTIONS = WRITING + 1,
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
    uint64_t backward;           /* not sequential, although not the first since the open */
    uint64_t small, small_bytes; /* moved something, but less than SMALL_REQUEST_LIMIT */
    uint64_t large_misaligned;   /* a block or more */
    struct interval time;
};

struct traffic { /* all zeros is none */
    /* Reads and writes count only if they succeeded; their time counts anyway. */
    uint64_t calls[ACTIVITIES], time_ns[ACTIVITIES];
    struct flow flows[DIRECTIONS];
    uint64_t failures;
    /* These are among the metadata calls. Lookups are those that name a path or list a directory,
     * and locks are the requests that can wait. */
    uint64_t lookups, opens, failed_opens, locks, lock_ns;
};

void traffic_add(struct traffic *sum, const struct traffic *more);
uint64_t traffic_bytes(const struct traffic *traffic);
uint64_t traffic_requests(const struct traffic *traffic);
uint64_t traffic_calls(const struct traffic *traffic);
uint64_t traffic_time(const struct traffic *traffic);
/* Bytes a second, from the start of the first request to the end of the last. */
uint64_t flow_bandwidth(const struct flow *flow);
/* Drishti's rule: over a fifth of the requests go backward. */
bool traffic_is_random(const struct traffic *traffic);
