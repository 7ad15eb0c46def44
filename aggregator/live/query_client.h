/* Asks the tracers of a running job, through its aggregator. Only someone who can read the run's
 * secret is let in. */
#pragma once

#include "common/wire/answers.h"
#include "common/wire/contact.h"
#include "common/wire/question.h"

struct query_client;

/* Returns NULL, with the reason, unless the job is running and its aggregator answers in time. */
struct query_client *query_client_open(const char *run_directory, int timeout_ms,
                                       struct error *error);
/* Accepts NULL. */
void query_client_close(struct query_client *client);
/* Says that the job has ended, and waits until the aggregator has too, or has fallen silent. */
void query_client_await_end(const struct contact *contact);
/* Those of the job, but not of inner worlds that have ended. */
const struct rank_set *query_client_ranks(const struct query_client *client);

/* Adds the answers that come in time. Returns 0, even if there are none, or -1; release them
 * either way. */
int query_client_ask(struct query_client *client, const struct question *question,
                     const struct rank_set *ranks, int timeout_ms, struct answers *answers,
                     struct error *error);
