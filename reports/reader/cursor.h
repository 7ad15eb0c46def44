/* Reads one stream in time order, with every call whole and at its start: a consumer sees
 * RECORD_CALL, never a begin or an end. Holds one frame, and no descriptor. */
#pragma once

#include "reports/reader/events.h"

struct cursor;

/* Gives only records of these kinds. Frames that hold none of them are not read. */
struct cursor *cursor_create(const struct run *run, const struct stream *stream, uint32_t kinds,
                             struct frame_range frames);
/* Accepts NULL. */
void cursor_destroy(struct cursor *cursor);

/* NULL at the end. The record and its texts last until the next call. */
const struct record *cursor_next(struct cursor *cursor);
/* How many of the stream's frames have been read or passed over. */
size_t cursor_frames_done(const struct cursor *cursor);
