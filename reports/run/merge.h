/* Reads all streams of a run as one, in corrected time order; at equal times, by rank. */
#pragma once

#include "reports/run/run.h"

struct event {
    const struct record *record; /* as cursor.h gives it */
    const struct stream *stream;
    int64_t time; /* as run_time gives it */
};

struct merge;

struct merge *merge_create(const struct run *run, uint32_t kinds);
/* Accepts NULL. */
void merge_destroy(struct merge *merge);

/* NULL at the end. The event lasts until the next call. */
const struct event *merge_next(struct merge *merge);
/* How many of the run's frames have been read or passed over. */
uint64_t merge_frames_done(const struct merge *merge);
