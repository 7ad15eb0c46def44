/* Reaches the aggregator at the first of its addresses that answers and proves itself. */
#pragma once

#include "common/wire/channel.h"
#include "common/wire/contact.h"

struct dialer;

struct peer_identity {
    enum peer_role role;
    uint32_t rank;
    uint32_t ranks;
    uint64_t stream;
    char host[HOST_NAME_SIZE];
    uint64_t world; /* as in RECORD_SENDER, of at most 48 bits */
};

enum {
    JOIN_PAYLOAD_MAX = PROOF_SIZE + HOST_NAME_SIZE - 1,
};

/* The answer to a challenge. */
struct message dialer_join_message(const struct contact *contact, const struct handshake *handshake,
                                   const struct peer_identity *identity,
                                   uint8_t payload[JOIN_PAYLOAD_MAX]);

/* `channel` is NULL if no address worked; otherwise pass it to channel_trust or channel_close.
 * The dialer is gone by then. */
typedef void dialer_done(void *context, struct channel *channel);

/* The arguments must outlive the dialer. `done` is never called from here. */
struct dialer *dialer_start(uv_loop_t *loop, const struct contact *contact,
                            const struct peer_identity *identity, dialer_done *done, void *context);
/* Accepts NULL. */
void dialer_cancel(struct dialer *dialer);
