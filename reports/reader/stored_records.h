/* Walks one stream's records as they were stored, with begins and ends apart. */
#pragma once

#include "common/format/frame_decoder.h"
#include "reports/reader/run.h"

struct stored_records { /* fill in the first three */
    const struct run *run;
    const struct stream *stream;
    uint32_t kinds; /* others are passed over, and frames that hold only others are not read */
    size_t next_frame;
    size_t frame_limit;   /* where to stop, or 0 for the end */
    uint32_t lost_frames; /* missing or unreadable, before the present one */
    uint32_t rejected_frames;
    struct frame_decoder *decoder; /* while on frame next_frame - 1 */
};

/* NULL at the end. The record and its texts last until the next call. */
const struct record *stored_records_next(struct stored_records *records);
void stored_records_release(struct stored_records *records);
