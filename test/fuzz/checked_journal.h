/* A journal that aborts unless all that is added to it comes out as frames that decode. */
#pragma once

#include <stdlib.h>

#include "common/format/frame_decoder.h"
#include "common/format/frame_encoder.h"
#include "tracer/events/journal.h"

struct checked_journal {
    struct journal *journal;
    struct frame_encoder *encoder;
    struct frame_decoder *decoder;
};

static inline void check_frame(void *context, const void *frame, const struct frame_header *header)
{
    struct frame_decoder *decoder = context;
    if (!frame_decoder_load(decoder, frame, header))
        abort();
    while (frame_decoder_next(decoder))
        continue;
    if (frame_decoder_failed(decoder))
        abort();
}

static inline void encode(void *encoder, const struct record *record)
{
    frame_encoder_add(encoder, record);
}

static inline void encode_repeats(void *encoder, const struct repeats *repeats)
{
    frame_encoder_add_repeats(encoder, repeats);
}

static inline struct checked_journal checked_journal_create(void)
{
    struct frame_decoder *decoder = frame_decoder_create();
    struct frame_encoder *encoder =
        frame_encoder_create(&(struct stream_identity){.host = "host"}, check_frame, decoder);
    return (struct checked_journal){journal_create(encode, encode_repeats, encoder), encoder,
                                    decoder};
}

static inline void checked_journal_destroy(struct checked_journal *checked)
{
    frame_encoder_flush(checked->encoder);
    journal_destroy(checked->journal);
    frame_encoder_destroy(checked->encoder);
    frame_decoder_destroy(checked->decoder);
}
