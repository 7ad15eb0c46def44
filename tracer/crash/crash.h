/* Holds a rank that is about to end its job, while the aggregator gathers every rank's stack. These
 * are the hooks for tracer/follow/. Each is for a thread that is stopped with the app's own
 * registers, and returns false if it was killed meanwhile, so that it has another stop now. */
#pragma once

#include <signal.h>

#include "tracer/inspect/process_status.h"
#include "tracer/live/live.h"

struct crash_watch {
    bool is_wanted;
    const struct traced_rank *rank;
    struct live *live;
};

/* Before a signal is delivered. */
bool crash_watch_signal(const struct crash_watch *watch, struct thread *thread,
                        const siginfo_t *info, enum signal_effect effect,
                        const struct registers *registers);
/* Before a call runs, once the observer has seen it. */
bool crash_watch_call(const struct crash_watch *watch, struct thread *thread,
                      const struct registers *registers);
/* At a thread's last stop. */
void crash_watch_exit(const struct crash_watch *watch, struct thread *thread);
