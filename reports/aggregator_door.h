/* Where the aggregator listens. Only peers that prove they have read the contact file get past. */
#pragma once

#include "common/dialer.h"

struct door;

/* Returns false to turn the peer away; else it calls channel_trust and sends MESSAGE_WELCOME. */
typedef bool door_admit(void *context, struct channel *channel, const struct peer_identity *peer);

/* Listens, and publishes the contact file. Returns NULL on failure. */
struct door *door_open(uv_loop_t *loop, const char *run_directory, const char *job_id,
                       bool loopback_only, door_admit *admit, void *context, struct error *error);
/* Withdraws the contact file too. Takes effect as the loop runs. */
void door_close(struct door *door);
/* Call it a few times a second. */
void door_drop_loiterers(struct door *door);
