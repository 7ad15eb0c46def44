/* Puts a question to many ranks' tracers, and collects their answers. */
#pragma once

#include "common/wire/answers.h"
#include "common/wire/dialer.h"
#include "common/wire/question.h"

struct router;

struct router *router_create(void);
/* Queries that are under way end without a call. */
void router_destroy(struct router *router);

/* Ranks are ids here, and so is peer->rank. Of tracers that claim one, the first has the line. */
void router_join(struct router *router, const struct peer_identity *peer, struct channel *channel);
bool router_has_line(const struct router *router, uint32_t rank, const struct channel *channel);
/* These are for the tracer that has the line. */
void router_hang_up(struct router *router, uint32_t rank);
void router_end_rank(struct router *router, uint32_t rank);
void router_take_answer(struct router *router, uint32_t rank, const struct message *answer);
/* Call it a few times a second. */
void router_tick(struct router *router);

/* Whether any tracer has joined, and whether all of those below have. */
bool router_has_ranks(const struct router *router);
bool router_have_all_joined(const struct router *router);
/* The job's, but not those of inner worlds that have ended. For the caller to release. */
struct rank_set router_all_ranks(const struct router *router);
/* Returns false if the rank has ended, or has no line. */
bool router_send(struct router *router, uint32_t rank, const struct message *message);

void router_send_to_all(struct router *router, const struct message *message);

/* Takes the answers. */
typedef void query_done(void *context, struct answers answers);
/* Ranks that join meanwhile are asked too. `done` is called once, and never from here. */
void router_ask(struct router *router, const struct question *question,
                const struct rank_set *ranks, int64_t timeout_ms, query_done *done, void *context);
/* Has that rank's tracer print the lines. `done` may be NULL. */
void router_tell(struct router *router, uint32_t rank, const char *lines, query_done *done,
                 void *context);
/* Ends the queries of this context without a call. */
void router_cancel(struct router *router, const void *context);
