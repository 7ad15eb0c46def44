#pragma once

#include "common/base/error.h"
#include "skew/clock_model.h"

/* Writes RUN/timing afresh: the barrier lines that the probes left in records/, if any, then a
 * clock line for each host of the model. Returns 0 or -1. */
int timing_write(const char *run_directory, const struct clock_model *model, struct error *error);
