/* A tracer's connection to the aggregator: finds it, keeps it, and sends the backlog over it. */
#pragma once

#include "tracer/send/backlog.h"
#include "tracer/send/destination.h"
#include "tracer/send/mailbox.h"

struct uplink;

struct uplink_status { /* times are the loop's, in ms */
    bool found;        /* this job's contact file has been seen */
    bool useless;      /* the aggregator is gone, out of reach or declines frames, for now */
    bool promised;     /* it has asked the ended rank to wait */
    bool released;     /* it has answered the rank's end */
    uint64_t heard_at;
    char *closing_words; /* for the user, or NULL */
};

/* `on_change` is called from the loop whenever the status or the backlog may have changed. */
struct uplink *uplink_create(uv_loop_t *loop, struct destination *destination,
                             struct backlog *backlog, struct mail *mail, void (*on_change)(void *),
                             void *context);
/* Takes effect as the loop runs. */
void uplink_destroy(struct uplink *uplink);
const struct uplink_status *uplink_status(const struct uplink *uplink);

/* Sends the mail, and the backlog at least up to `position`, now and after any reconnection. */
void uplink_send(struct uplink *uplink, uint64_t position);
/* Tells the aggregator of the rank's end, after the frames asked for so far. */
void uplink_announce_end(struct uplink *uplink, int wait_status, bool stream_ended);
