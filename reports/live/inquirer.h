/* Asks the tracers of a running job, through its aggregator. Only someone who can read the run's
 * secret is let in. */
#pragma once

#include "common/question.h"
#include "reports/live/answers.h"

struct inquirer;

/* Returns NULL, with the reason, unless the job is running and its aggregator answers in time. */
struct inquirer *inquirer_open(const char *run_directory, int timeout_ms, struct error *error);
/* Accepts NULL. */
void inquirer_close(struct inquirer *inquirer);
uint32_t inquirer_rank_count(const struct inquirer *inquirer);

/* Adds the answers that come in time. Returns 0, even if there are none, or -1; release them
 * either way. */
int inquirer_ask(struct inquirer *inquirer, const struct question *question,
                 const struct rank_set *ranks, int timeout_ms, struct answers *answers,
                 struct error *error);
