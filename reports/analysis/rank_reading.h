/* All that is learned from one rank's records, before it joins that of the others. */
#pragma once

#include "reports/analysis/analysis.h"

struct rank_reading {
    const struct analysis *analysis;
    const struct stream *stream;
    struct rank_traffic rank;
    struct traffic classes[PATH_CLASSES];
    struct file_set files;
    struct processes processes;
    struct library_use libraries;
    struct notes notes;
    struct bursts bursts;
    struct latencies latencies;
    struct request_depth depth;
    struct io_sites sites;
    struct slow_calls slow_samples;
    struct slow_call stuck; /* none if it has no file */
    struct tally errors;
    struct interval symptom_times[SYMPTOMS];
    uint64_t events;
    unsigned large_coverages;
    int64_t blocked_until, busy_until[DIRECTIONS];
    uint64_t busy_ns[DIRECTIONS];
    /* A call that waits comes before the requests that it submits, so it is held until then. */
    struct deed wait;
    struct live_process *waiter;
    /* Most calls are on the same open file as the one before. */
    struct file *latest;
    int64_t latest_id;
    bool copy_is_counted; /* the first half of the present one was the app's */
};

/* rank_reading.c: reads the rank whose first stream this is. */
struct rank_reading *rank_read(const struct analysis *analysis, size_t first_stream,
                               struct progress_sink progress);
struct file *reading_find_file(struct rank_reading *reading, const struct record *record);

/* rank_calls.c */
void reading_add_call(struct rank_reading *reading, const struct event *event);
void reading_end_wait(struct rank_reading *reading);
