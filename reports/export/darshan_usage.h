/* What one rank, or all, did to one file, as Darshan's POSIX or MPI-IO module counts it. */
#pragma once

#include "reports/analysis/tally.h"
#include "reports/analysis/traffic.h"
#include "reports/reader/events.h"

enum usage_count {
    USE_OPENS,
    USE_COLLECTIVE_OPENS,
    USE_DUPS,
    USE_SEEKS,
    USE_STATS,
    USE_MAPS,
    USE_SYNCS,
    USE_DATA_SYNCS,
    USE_RENAMES_FROM,
    USE_RENAMES_TO,
    USE_VIEWS,
    USE_SWITCHES,
    USE_MISALIGNED,
    USAGE_COUNTS,
};

/* In the order of MPI-IO's counters. All of POSIX's transfers are of the first. */
enum transfer_style {
    INDEPENDENT,
    COLLECTIVE,
    SPLIT,
    NONBLOCKING,
    TRANSFER_STYLES,
};

/* Time in calls, with the overlap of threads counted once. */
struct stopwatch {
    uint64_t ns;
    int64_t until;
};

struct usage { /* all zeros but `block_size` at first */
    uint64_t block_size, counts[USAGE_COUNTS];
    int64_t mode;
    uint64_t renamed_from;
    struct usage_flow {
        uint64_t calls[TRANSFER_STYLES], bytes, consecutive, sequential, sizes[SIZE_BINS];
        int64_t last_byte, highest_byte, slowest_ns, slowest_size;
        struct interval time;
        struct stopwatch watch;
    } flows[DIRECTIONS];
    int last_transfer;
    struct tally sizes, strides;
    struct interval opening, closing;
    struct stopwatch metadata;
    /* These only for all ranks together. The last two are Welford's mean and sum of squares. */
    uint64_t ranks;
    struct usage_extreme {
        uint64_t rank, ns, bytes;
    } fastest, slowest;
    double time_moments[2], byte_moments[2];
};

/* Whether that module counts the call at all. `site` is NULL for a system call. */
bool usage_counts_call(const struct call_record *call, const struct site *site);
void usage_add_call(struct usage *usage, const struct event *event, const struct site *site);
/* Adds one rank's to that of all. */
void usage_merge(struct usage *all, const struct usage *own, uint64_t rank);
/* Each writes a record's counters, which follow its id and rank. */
void put_posix_counters(struct buffer *bytes, struct usage *usage);
void put_mpi_io_counters(struct buffer *bytes, struct usage *usage);
void usage_destroy(struct usage *usage);
