#include "tracer/events/outlet.h"

#include <stdlib.h>

#include "common/base/memory.h"

struct outlet {
    struct sender *sender;
    struct frame_encoder *encoder;
    bool has_ended;
    bool has_unsent;
    bool ends_every_frame;
    bool has_gap;
    bool has_uncounted_loss; /* its own record may have been in a frame that was dropped */
    int64_t lost_calls;
    struct error cause;
};

static void submit_frame(void *context, const void *frame, const struct frame_header *header)
{
    struct outlet *outlet = context;
    if (sender_submit(outlet->sender, frame, header, &outlet->cause))
        return;
    outlet->has_gap = true;
    outlet->lost_calls += header->calls;
}

struct outlet *outlet_create(struct sender *sender, const struct stream_identity *identity)
{
    struct outlet *outlet = allocate(sizeof *outlet);
    outlet->sender = sender;
    outlet->encoder = frame_encoder_create(identity, submit_frame, outlet);
    return outlet;
}

void outlet_destroy(struct outlet *outlet)
{
    if (outlet)
        frame_encoder_destroy(outlet->encoder);
    free(outlet);
}

void outlet_add(void *context, const struct record *record)
{
    struct outlet *outlet = context;
    outlet->has_unsent = true;
    outlet->has_uncounted_loss |= record->kind == RECORD_GAP;
    frame_encoder_add(outlet->encoder, record);
}

void outlet_add_repeats(void *context, const struct repeats *repeats)
{
    struct outlet *outlet = context;
    outlet->has_unsent = true;
    frame_encoder_add_repeats(outlet->encoder, repeats);
}

static void add_gap(struct outlet *outlet, int64_t calls)
{
    frame_encoder_add(
        outlet->encoder,
        &(struct record){.kind = RECORD_GAP, .gap = {calls, text_of(outlet->cause.text)}});
}

/* Adds the count of the calls that were dropped, if any, and sends the frame. */
static void send_frame_with_gap(struct outlet *outlet, const struct record *end)
{
    if (outlet->has_gap)
        add_gap(outlet, outlet->lost_calls);
    if (outlet->has_gap && outlet->has_uncounted_loss)
        add_gap(outlet, UNKNOWN);
    if (end)
        frame_encoder_add(outlet->encoder, end);
    outlet->has_gap = false;
    frame_encoder_flush(outlet->encoder);
    if (!outlet->has_gap)
        outlet->lost_calls = 0;
}

/* A gap goes in a small frame of its own, which has the best chance of being kept. */
static void flush_then_report_gap(struct outlet *outlet)
{
    /* Time 0 takes the time of the record before it. */
    const struct record *end =
        outlet->ends_every_frame ? &(struct record){.kind = RECORD_STREAM_END} : NULL;
    if (end && outlet->has_unsent)
        frame_encoder_add(outlet->encoder, end);
    outlet->has_unsent = false;
    frame_encoder_flush(outlet->encoder);
    if (outlet->has_gap)
        send_frame_with_gap(outlet, end);
}

void outlet_flush(struct outlet *outlet)
{
    flush_then_report_gap(outlet);
    sender_flush(outlet->sender);
}

void outlet_flush_before_exit(struct outlet *outlet)
{
    flush_then_report_gap(outlet);
    if (outlet->has_gap)
        send_frame_with_gap(outlet, &(struct record){.kind = RECORD_STREAM_END});
    sender_flush(outlet->sender);
}

bool outlet_has_unsent(const struct outlet *outlet)
{
    return outlet->has_unsent;
}

void outlet_end_every_frame(struct outlet *outlet, bool wanted)
{
    outlet->ends_every_frame = wanted;
}

void outlet_end(struct outlet *outlet, int64_t now)
{
    if (outlet->has_ended)
        return;
    outlet->has_ended = true;
    flush_then_report_gap(outlet);
    /* Room is kept for this frame, so a gap that found none is still told. */
    send_frame_with_gap(outlet, &(struct record){.kind = RECORD_STREAM_END, .time = now});
    sender_flush(outlet->sender);
}
