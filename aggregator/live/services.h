/* What the aggregator does for a running job besides storing its records. */
#pragma once

#include "common/format/job.h"
#include "common/launch/settings.h"
#include "common/wire/dialer.h"

struct services;

/* Borrows its arguments. */
struct services *services_create(uv_loop_t *loop, const char *run_directory, const struct job *job,
                                 const struct watch_settings *settings);
/* Call it before the tracers' channels are closed. */
void services_destroy(struct services *services);
/* Call it a few times a second. */
void services_tick(struct services *services);

/* Takes the channel. */
void services_admit_query_client(struct services *services, struct channel *channel);

/* A tracer's connection, from its welcome to its end. */
void services_join(struct services *services, const struct peer_identity *peer,
                   struct channel *channel);
void services_hear(struct services *services, uint32_t rank, const struct channel *channel,
                   const struct message *message);
void services_leave(struct services *services, uint32_t rank, const struct channel *channel);
