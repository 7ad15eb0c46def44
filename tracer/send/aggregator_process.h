#pragma once

#include "common/launch/settings.h"

/* Starts `lanltrace aggregate`, from beside this program, as nobody's child and holding none of
 * the job's descriptors. Call it while the process has one thread. Returns 0 or -1. */
int aggregator_process_start(const struct run_settings *run, bool loopback_only, uint64_t world,
                             struct error *error);
