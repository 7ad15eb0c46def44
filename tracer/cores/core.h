#pragma once

#include "common/base/error.h"
#include "tracer/threads/rank.h"

/* Stops the process's threads and writes its core, before the monotonic `deadline`. `lead` comes
 * first, or if that is NULL the thread `first_tid`. Returns 0 or -1. */
int core_write(const struct traced_rank *rank, const struct process *process,
               const struct lead_thread *lead, pid_t first_tid, const char *path, int64_t deadline,
               struct error *error);
