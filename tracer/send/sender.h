/* Gets a tracer's frames into the run directory, on a thread of its own that blocks all signals.
 * It leaves the tracer no child process to wait for. */
#pragma once

#include <stdbool.h>

#include "common/base/error.h"
#include "common/format/frame_encoder.h"
#include "common/launch/settings.h"
#include "common/wire/message.h"

struct sender;

/* Whether this tracer starts the aggregator, and for which ranks that must listen. */
enum aggregation {
    BY_ANOTHER_RANK,
    BY_OUR_RANK, /* this tracer has only a helper of the rank, and does not speak for it */
    FOR_THIS_HOST,
    FOR_ANY_HOST,
};

/* Called in the tracer. Never waits for the aggregator, and never fails:
 * trouble shows as frames that cannot be kept. The arguments outlive the sender.
 * Descriptors 0 to 2 must be open, and SIGXFSZ ignored. */
struct sender *sender_create(const struct run_settings *run, const struct stream_identity *identity,
                             enum aggregation aggregation);

/* Takes a copy of the frame, quickly. Returns false, with the cause, if it had to be dropped. */
bool sender_submit(struct sender *sender, const void *frame, const struct frame_header *header,
                   struct error *cause);
/* Sends what has been submitted without waiting for more. Called four times a second. */
void sender_flush(struct sender *sender);
/* Waits until all that was submitted is in records/, or until the monotonic time `deadline`. */
void sender_await_stored(struct sender *sender, int64_t deadline);

/* The aggregator's next message for the tracer itself, for the caller to free; or NULL. The thread
 * that made the sender is sent MAIL_SIGNAL as each one comes. */
struct message *sender_take_mail(struct sender *sender);
/* Sends a copy as soon as there is a connection. */
void sender_post(struct sender *sender, const struct message *message);

/* The process that the launcher started has died, and the launcher learns of it when this returns.
 * Delays that, within a time limit, as its status and rank call for. Unless `last_frame_submitted`,
 * descendants live on and more frames will follow. */
void sender_delay_exit(struct sender *sender, int wait_status, bool last_frame_submitted);

/* After the last frame: delivers the rest, or leaves it where `lanltrace finish` collects it. */
void sender_destroy(struct sender *sender);
