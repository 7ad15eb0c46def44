/* Where RESTARTS_ARE_HIDDEN, a thread that is stopped at a call instruction may be before its call
 * or interrupted in it, and moving it would lose the EINTR that a handler must cause. So its signal
 * is held back until it is in the kernel again. The call's exit then shows how it ended, the thread
 * is moved there, and the signal comes anew. */
#pragma once

#include <signal.h>

#include "tracer/follow/tracer.h"

/* At a signal's or an interrupt's stop: whether the thread must not be moved yet. */
bool reentry_is_needed(const struct thread *thread, const struct registers *registers);
/* Resumes it. `signal` is NULL at an interrupt. */
void reentry_begin(struct tracer *tracer, struct thread *thread, const siginfo_t *signal);
/* At the call's entry and exit, for the caller to resume it. */
void reentry_continue(struct tracer *tracer, struct thread *thread, struct registers *registers);
/* At any signal's stop: if it stands for one that was held back, it becomes that one. */
void reentry_recall_signal(struct thread *thread, siginfo_t *signal);
