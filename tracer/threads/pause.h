/* Stopping threads for a look. Their stops stay reportable, and the main loop resumes them, along
 * with any call that they were in. */
#pragma once

#include <signal.h>

#include "tracer/threads/rank.h"

bool thread_is_stopped(const struct thread *thread);
/* Returns at once. */
void thread_request_stop(struct thread *thread);
/* The same for all of its threads; unless `blocked_too`, one that sleeps is left to. Takes NULL. */
void process_request_stop(const struct traced_rank *rank, const struct process *process,
                          bool blocked_too);
/* The app's own registers, wherever the recorder has them. Fails unless the thread is stopped. */
bool thread_app_registers(const struct thread *thread, struct registers *registers);

/* Sleeps until a thread stops, mail comes or the deadline passes, and for no more than a tick.
 * The first call with a new `pause` only starts listening, so that a caller that looks and then
 * waits misses nothing. Returns false, without sleeping, once the deadline has passed. */
struct pause {
    int64_t deadline;
    bool is_listening;
    sigset_t former_mask;
};
bool pause_wait(struct pause *pause);
void pause_end(struct pause *pause);
