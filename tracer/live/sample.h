/* Snapshots of the tracer's own rank. A blocked thread is read where it sleeps, and only a running
 * one is stopped. */
#pragma once

#include "tracer/follow/tracer.h"
#include "tracer/stacks/capture.h"

/* A stopped thread to put first, and the registers to show it with. */
struct lead_thread {
    const struct thread *thread;
    struct registers registers;
    int signal; /* that it is dying of, or 0 */
};

/* An encoded snapshot, for the caller to free. `process` and `lead` may be NULL. */
struct text sample_process(struct tracer *tracer, const struct process *process, unsigned parts,
                           const struct lead_thread *lead);

/* The same in two steps, without any stacks. */
struct capture *sample_begin(const struct tracer *tracer, const struct process *process,
                             unsigned parts);
struct text sample_finish(struct capture *capture);
