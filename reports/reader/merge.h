/* Reads all streams of a run as one, in corrected time order; at equal times, by rank. */
#pragma once

#include "reports/reader/cursor.h"

struct merge;

struct merge *merge_create(const struct run *run);
/* Takes over the cursor. Call it for each stream, before merge_next. */
void merge_add(struct merge *merge, const struct stream *stream, struct cursor *cursor);
/* Accepts NULL. */
void merge_destroy(struct merge *merge);
/* As events_next. */
const struct event *merge_next(struct merge *merge);
/* How many of the run's frames have been read or passed over. */
uint64_t merge_frames_done(const struct merge *merge);
