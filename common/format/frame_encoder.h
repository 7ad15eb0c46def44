/* Turns one stream's records into frames. */
#pragma once

#include "common/format/frame.h"
#include "common/format/record.h"

struct frame_encoder;

struct stream_identity {
    uint64_t stream;
    uint32_t rank;
    uint32_t ranks;
    const char *host;
    int64_t wall_offset;
    uint64_t world;     /* these two as in RECORD_SENDER */
    const char *origin; /* must outlast the encoder */
};

/* Receives each finished frame, whose header->size bytes last only for the call. */
typedef void frame_sink(void *context, const void *frame, const struct frame_header *header);

struct frame_encoder *frame_encoder_create(const struct stream_identity *identity, frame_sink *sink,
                                           void *context);
/* Drops records that were not flushed. Accepts NULL. */
void frame_encoder_destroy(struct frame_encoder *encoder);

/* A time before the previous record's is raised to it. RECORD_SENDER is added for you. */
void frame_encoder_add(struct frame_encoder *encoder, const struct record *record);
/* Has the effect of adding each, in a fraction of the time. */
void frame_encoder_add_repeats(struct frame_encoder *encoder, const struct repeats *repeats);
/* Finishes the open frame, if there is one. */
void frame_encoder_flush(struct frame_encoder *encoder);
