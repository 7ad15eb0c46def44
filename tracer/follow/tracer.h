/* The threads and processes of one rank, as ptrace shows them. */
#pragma once

#include "tracer/crash/crash.h"
#include "tracer/events/outlet.h"
#include "tracer/fast/fast_path.h"
#include "tracer/inspect/stop.h"
#include "tracer/library/library.h"
#include "tracer/live/live.h"

struct process {
    struct account account;
    int64_t parent_number;
    int thread_count;
    int64_t peak_bytes;
    int64_t disturbed_at; /* when it last got a signal that it would not have got untraced */
    bool ran_foreign_code;
};

enum thread_state {
    THREAD_UNCLAIMED, /* stopped at birth before its parent said whose it is */
    THREAD_NEW,       /* claimed, and its first stop is still to come */
    THREAD_RUNNING,
    THREAD_IN_CALL,
    THREAD_SUSPENDED, /* its call was interrupted, and will be made again unless a handler runs */
    THREAD_ENTERING_HANDLER,
    THREAD_EXITING,
};

/* A call that is carried across wake-ups that the app must not see. */
struct resumption {
    bool is_active;
    bool is_ours;       /* we rewound it; otherwise the kernel restarts it */
    int64_t done;       /* bytes or events so far */
    int64_t piece_size; /* what the present attempt asks for, once some are done */
    int64_t attempt_start;
    struct registers at_exit; /* the app's, as if the call had ended at its last interruption */
};

/* What a clone in progress was asked for. */
struct birth {
    bool is_expected;
    int number;
    uint64_t flags;
    uint64_t files_version;
};

struct thread {
    struct actor actor;
    struct fast_thread fast;
    struct library_thread library;
    struct process *process;
    enum thread_state state;
    struct resumption resumption;
    struct birth birth;
    struct birth born_of;
    struct stop first_stop;       /* while unclaimed */
    struct failure_point handled; /* the last that ran a handler */
};

struct tracer {
    struct int_map threads;
    struct int_map processes; /* by number */
    int64_t process_count;
    pid_t rank_pid;
    bool app_has_started;   /* until then, the rank's process runs our own code */
    int64_t now;            /* the rings are drained up to here */
    int64_t lockstep_until; /* 0 unless it is in lockstep */
    struct sender *sender;
    struct outlet *outlet;
    struct journal *journal;
    struct observer *observer;
    struct fast_path *fast_path;
    struct library *library; /* or NULL */
    struct live live;
};

typedef void stop_handler(struct tracer *tracer, struct thread *thread, const struct stop *stop);

/* loop.c: returns when the rank and all its descendants have ended. */
void tracer_run(struct tracer *tracer);
/* Takes in all that the app has recorded itself, and sets `now`. */
void tracer_drain(struct tracer *tracer);
void tracer_report_counts(struct tracer *tracer);

/* threads.c */
struct thread *thread_create(struct tracer *tracer, pid_t tid);
void thread_destroy(struct tracer *tracer, struct thread *thread);
/* Makes it the first thread of a new process, whose parent may be NULL. */
void thread_found_process(struct tracer *tracer, struct thread *thread,
                          const struct process *parent);
/* For a process that we did not see being made: learns what it has from /proc. */
void thread_adopt(struct tracer *tracer, struct thread *thread);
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

/* lockstep.c: for a rank whose job is about to be ended. Does nothing outside a step of Slurm's. */
void lockstep_begin(struct tracer *tracer);
/* While in lockstep, call this before any thread is resumed. */
void lockstep_store(struct tracer *tracer);

/* execs.c */
stop_handler on_exec;

/* deaths.c */
stop_handler on_exiting, on_death;
