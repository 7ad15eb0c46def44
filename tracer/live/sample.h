/* Snapshots of the tracer's own rank. A blocked thread is read where it sleeps, and only a running
 * one is stopped. */
#pragma once

#include "tracer/stacks/capture.h"
#include "tracer/threads/rank.h"

/* An encoded snapshot, for the caller to free. `process` and `lead` may be NULL. */
struct text sample_process(const struct traced_rank *rank, const struct process *process,
                           unsigned parts, const struct lead_thread *lead);

/* The same in two steps, without any stacks. */
struct capture *sample_begin(const struct traced_rank *rank, const struct process *process,
                             unsigned parts);
struct text sample_finish(struct capture *capture);
