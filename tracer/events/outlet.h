/* The end of the line for records: encodes them, hands frames to the sender, and owns up to any
 * that the sender could not keep. */
#pragma once

#include "tracer/events/journal.h"
#include "tracer/send/sender.h"

struct outlet;

/* Borrows the sender. */
struct outlet *outlet_create(struct sender *sender, const struct stream_identity *identity);
/* Accepts NULL. */
void outlet_destroy(struct outlet *outlet);

/* Sinks for the journal, whose context is the outlet. */
record_sink outlet_add;
repeats_sink outlet_add_repeats;
/* Sends all that has been added. */
void outlet_flush(struct outlet *outlet);
/* The same, as if for the last time: a gap is told even if there is no room. */
void outlet_flush_before_exit(struct outlet *outlet);
bool outlet_has_unsent(const struct outlet *outlet);
/* From now on, whether each flush ends the stream. Any later frame takes such an end back. */
void outlet_end_every_frame(struct outlet *outlet, bool wanted);
/* Flushes, ending the stream unless that is done. */
void outlet_end(struct outlet *outlet, int64_t now);
