/* Follows one rank from stop to stop. Only this folder and main.c see all the parts together. */
#pragma once

#include "tracer/crash/crash.h"
#include "tracer/follow/handover.h"
#include "tracer/follow/next_stop.h"
#include "tracer/recording/recording.h"
#include "tracer/sampling/io_sampler.h"

struct tracer {
    struct stop_finder finder;
    int64_t resumed_at; /* when a thread was last let go */
    struct traced_rank rank;
    struct recording recording;
    struct live live;
    struct crash_watch crash_watch;
    struct successors successors;
    struct io_sampler *sampler; /* or NULL */
};

typedef void stop_handler(struct tracer *tracer, struct thread *thread, const struct stop *stop);

/* loop.c: returns when the rank and all its descendants have ended. */
void tracer_run(struct tracer *tracer);
/* Lets it go on in the way that its state calls for. */
void thread_resume(struct tracer *tracer, struct thread *thread, int signal);

/* calls.c */
stop_handler on_call_entry, on_call_exit;
/* The thread's call has come back from the kernel: ends it, or suspends it. Returns true if it
 * changed `registers`. */
bool call_returned(struct tracer *tracer, struct thread *thread, struct registers *registers);
/* Ends the thread's call with the result that the app sees. */
void call_finish(struct tracer *tracer, struct thread *thread, int64_t result);

/* signals.c */
stop_handler on_signal;
/* For any stop of a thread that is THREAD_ENTERING_HANDLER. Returns true if that was all. */
bool on_handler_entry(struct tracer *tracer, struct thread *thread, const struct stop *stop);

/* births.c */
stop_handler on_birth, on_first_stop;
void birth_prepare(struct thread *parent, struct registers *registers);
/* The clone has ended, in the parent. Returns true if it changed `registers`. */
bool birth_conclude(struct thread *parent, struct registers *registers);
/* A parent that is killed during a clone never reports its child, so this claims it. */
void birth_claim_for_dying(struct tracer *tracer, struct thread *parent);
/* Lets a child go on whose parent died with no stop at all. */
void birth_adopt_orphans(struct tracer *tracer);

/* execs.c, deaths.c */
stop_handler on_exec, on_exiting, on_death;
