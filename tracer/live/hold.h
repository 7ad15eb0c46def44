/* Holding a rank still, while the aggregator gathers what there is to know of a crash. */
#pragma once

#include "tracer/live/live.h"

/* A job has one hold: once that is over, nothing holds the rank again. */
bool hold_is_over(const struct hold *hold);
/* The aggregator says how much longer the hold lasts. */
void hold_set_time(struct hold *hold, int64_t milliseconds);
/* Returns when the hold is over, or somebody wants the rank to end. */
void hold_stay(struct live *live);
/* Tells the aggregator first. With `is_culprit` false, another thread of the process has failed. */
void hold_for_failure(struct live *live, const struct thread *thread,
                      const struct failure_point *point, bool is_culprit);
