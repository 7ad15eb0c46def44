/* The thread that empties a backlog: through the aggregator while that works, else straight into
 * records/. The functions here are for the one thread that fills the backlog. */
#pragma once

#include "tracer/send/backlog.h"
#include "tracer/send/destination.h"
#include "tracer/send/mailbox.h"

struct courier;

/* The arguments outlive it, and only the courier may touch the destination's job id.
 * Returns NULL if the thread cannot be started. */
struct courier *courier_start(struct destination *destination, struct backlog *backlog,
                              struct mail *mail);

/* Asks for the mail and all that the backlog holds now to be delivered. If `urgent`, the backlog
 * can take no more. */
void courier_deliver(struct courier *courier, bool urgent);

/* Delivers the backlog, reports the rank's end, and waits for as long as its exit may be delayed.
 * Returns whether the aggregator answered, and in *closing_words its lines for the user or NULL. */
bool courier_delay_exit(struct courier *courier, int wait_status, bool stream_ended,
                        const char **closing_words);

/* Delivers what it can, and frees the courier. Returns false if its thread is stuck in a file
 * system, and so may still use the backlog and the destination. */
bool courier_stop(struct courier *courier);
