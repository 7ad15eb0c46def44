/* Where the aggregator, or the first rank of a replay, listens. Only peers that prove they have
 * read the contact file get past. */
#pragma once

#include "common/wire/dialer.h"

struct listener;

/* Returns false to turn the peer away; else it calls channel_trust and sends MESSAGE_WELCOME. */
typedef bool listener_admit(void *context, struct channel *channel,
                            const struct peer_identity *peer);

/* Listens, and publishes the contact file. Returns NULL on failure. */
struct listener *listener_open(uv_loop_t *loop, const char *run_directory, const char *job_id,
                               bool loopback_only, listener_admit *admit, void *context,
                               struct error *error);
/* Withdraws the contact file too. Takes effect as the loop runs. */
void listener_close(struct listener *listener);
/* Call it a few times a second. */
void listener_drop_late_handshakes(struct listener *listener);
