/* Reads the records of one frame at a time. Safe on any bytes. Decoders hold about as much memory
 * as their frame's records, and must all be used from one thread or each thread its own. */
#pragma once

#include "common/format/frame.h"
#include "common/format/record.h"

struct frame_decoder;

struct frame_decoder *frame_decoder_create(void);
/* Accepts NULL. */
void frame_decoder_destroy(struct frame_decoder *decoder);

/* Starts on a frame that passed frame_check, whose bytes are not needed afterwards.
 * Returns false if it does not decompress. */
bool frame_decoder_load(struct frame_decoder *decoder, const void *frame,
                        const struct frame_header *header);

/* The next record, or NULL at the end. It lasts until the next call, and its texts until the next
 * load. Enumerations and call numbers in it are as stored: check them before indexing. */
const struct record *frame_decoder_next(struct frame_decoder *decoder);
/* What a later lanltrace wrote, and has been passed over in this frame. */
enum novelty {
    NEW_KINDS = 1,
    NEW_FIELDS = 2,
};
unsigned frame_decoder_skipped(const struct frame_decoder *decoder);
/* Whether the end came early, because a record was malformed. */
bool frame_decoder_failed(const struct frame_decoder *decoder);
