/* Reads all streams of a run as one, in corrected time order; at equal times, by rank.
 *
 * What is merged is text. Each stream renders a batch of its records at a time, since going to
 * another rank's decoder for every record would miss the CPU's cache again and again. */
#pragma once

#include "common/base/buffer.h"
#include "reports/reader/run.h"

struct event {
    const struct record *record; /* as cursor.h gives it */
    const struct stream *stream;
    int64_t time; /* as run_time gives it */
};

struct renderer {
    uint32_t kinds;
    /* May add nothing. A continuation finds what its call added at the end of the buffer. */
    void (*render)(void *context, struct buffer *text, const struct event *event);
    bool (*wants)(void *context, const struct stream *stream); /* NULL for all */
    void *context;
};

struct merge;

struct merge *merge_create(const struct run *run, const struct renderer *renderer);
/* Accepts NULL. */
void merge_destroy(struct merge *merge);

/* The text of one stream's records of one time. It lasts until the next call, and is absent at the
 * end. */
struct text merge_next(struct merge *merge);
/* How many of the run's frames have been read or passed over. */
uint64_t merge_frames_done(const struct merge *merge);
