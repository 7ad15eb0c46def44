/* While a crash is being looked into, a tracer resumes no thread and only reads its mail. */
#pragma once

#include "tracer/live/sample.h"

/* A job has one hold: once that is over, nothing holds the rank again. */
bool hold_is_over(const struct hold *hold);
/* The aggregator says how much longer the hold lasts. */
void hold_set_time(struct hold *hold, int64_t milliseconds);
/* Returns when the hold is over, or somebody wants the rank to end. */
void hold_stay(struct tracer *tracer);

/* Returns at once. Unless `blocked_too`, a thread that sleeps is left to. Accepts NULL. */
void hold_stop_threads(struct tracer *tracer, const struct process *process, bool blocked_too);
