/* The connections that the aggregator has admitted: stores their frames, times their clocks, and
 * delays their ranks' exits. */
#pragma once

#include "aggregator/live/services.h"
#include "aggregator/rank_registry.h"

struct peers;

/* `on_change` is called whenever the registry has changed. With `last_rank_waits`, the rank that
 * completes the registry waits for peers_dismiss. Returns NULL on failure. */
struct peers *peers_create(uv_loop_t *loop, const char *run_directory,
                           struct rank_registry *registry, struct services *services,
                           bool last_rank_waits, void (*on_change)(void *), void *context,
                           struct error *error);

/* A listener_admit, with the peers as its context. */
bool peers_admit(void *context, struct channel *channel, const struct peer_identity *identity);
/* Call it a few times a second. */
void peers_tick(struct peers *peers);
/* Rank 0's, or WAIT_STATUS_UNKNOWN. */
int peers_wait_status(const struct peers *peers);

/* Whether a burst of round trips is under way. Its end counts as a change. */
bool peers_are_measuring(const struct peers *peers);

/* Completes the files in records/. Frames that come later are declined. */
void peers_stop_storing(struct peers *peers);
/* Releases those who wait, one of them with `closing_words` unless NULL, and hangs up on all.
 * The peers are freed as the loop runs. */
void peers_dismiss(struct peers *peers, const char *closing_words);
