/* A traced thread and its process, as ptrace shows them. */
#pragma once

#include <signal.h>

#include "common/format/failure.h"
#include "tracer/inspect/stop.h"
#include "tracer/library/library.h"

struct process {
    struct account account;
    int64_t parent_number;
    int thread_count;
    int64_t peak_bytes;
    struct {
        int64_t fetched, sent;
    } storage, storage_of_children; /* bytes */
    bool knows_storage;
    int64_t disturbed_at; /* when it last got a signal that it would not have got untraced */
    int64_t started_at;
    bool has_started_mpi;
    bool runs_mpi; /* it has told its launcher that it starts MPI, and not yet that it ends it */
    bool is_under_mpi; /* it or an ancestor has ever done so */
    bool has_had_look; /* its last: it is dying */
    bool ran_foreign_code;
    bool has_lost_leader;
    bool stays_with_us;    /* it is a rank of an inner world, but no other tracer could take it */
    struct launch *launch; /* the launcher that it is, or is under; or NULL */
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
    int resumes;              /* since its last interruption */
    struct registers at_exit; /* the app's, as if the call had ended at its last interruption */
};

/* See tracer/follow/reentry.h. */
struct reentry {
    enum {
        REENTRY_NONE,
        REENTRY_AWAITS_ENTRY,
        REENTRY_AWAITS_EXIT,
    } stage;
    uint64_t blocked; /* the app's own mask of signals */
    siginfo_t *held;  /* for each, one of ours waits in its place */
    size_t held_count;
};

/* What a clone in progress was asked for. */
struct birth {
    bool is_expected;
    int number;
    uint64_t flags;
    uint64_t files_version;
};

/* A failure, and where it found its thread. */
struct failure_point {
    struct failure failure;
    struct registers registers;
};

struct thread {
    struct actor actor;
    struct fast_thread fast;
    struct library_thread library;
    struct process *process;
    enum thread_state state;
    bool is_job_stopped;
    struct resumption resumption;
    struct reentry reentry;
    struct birth birth;
    struct birth born_of;
    struct stop first_stop;       /* while unclaimed */
    struct failure_point handled; /* the last that ran a handler */
};

/* A stopped thread to put first in a snapshot or a core, and the registers to show it with. */
struct lead_thread {
    const struct thread *thread;
    struct registers registers;
    int signal; /* that it is dying of, or 0 */
};
