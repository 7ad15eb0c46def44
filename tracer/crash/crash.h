/* Holds a rank that is about to end its job, while the aggregator gathers every rank's stack. These
 * are the hooks for tracer/follow/. Each is for a thread that is stopped with the app's own
 * registers, and returns false if it was killed meanwhile, so that it has another stop now. */
#pragma once

#include <signal.h>

#include "common/format/failure.h"
#include "tracer/arch/x86_64/registers.h"
#include "tracer/inspect/process_status.h"

struct tracer;
struct thread;

/* A core-dumping signal, and where it found its thread. */
struct failure_point {
    struct failure failure;
    struct registers registers;
};

/* Before a signal is delivered. */
bool crash_watch_signal(struct tracer *tracer, struct thread *thread, const siginfo_t *info,
                        enum signal_effect effect, const struct registers *registers);
/* Before a call runs, once the observer has seen it. */
bool crash_watch_call(struct tracer *tracer, struct thread *thread,
                      const struct registers *registers);
/* At a thread's last stop. */
void crash_watch_exit(struct tracer *tracer, struct thread *thread);
