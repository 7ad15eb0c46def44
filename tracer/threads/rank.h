/* The threads and processes of one rank. Times are those of the records that mark their lives. */
#pragma once

#include "common/launch/rank.h"
#include "tracer/threads/thread.h"

enum {
    ORIGIN_SIZE = 16 /* as a process's name */
};

enum progress_kind {
    PROGRESS_OF_MPI = 1,
    PROGRESS_OF_OTHERS = 2,
};

struct rank_identity {
    struct rank rank;
    uint64_t world; /* these two as in RECORD_SENDER */
    char origin[ORIGIN_SIZE];
};

struct traced_rank {
    struct rank_identity identity;
    const char *run_directory;
    uint64_t stream;
    const char *host;
    pid_t pid;                /* of the process that the launcher started; 0 once that has ended */
    bool app_has_started;     /* until then, that process runs our own code */
    struct int_map threads;   /* by id */
    struct int_map processes; /* by number */
    int64_t process_count;
    uint64_t launch_count;
    unsigned ended_progress; /* of enum progress_kind: by processes that have ended since the last
                                report */
    /* Borrowed, for the threads. */
    struct observer *observer;
    struct fast_path *fast_path;
    struct library *library; /* or NULL */
};

/* The body must add and remove none. */
#define FOR_EACH_THREAD(name, rank) INT_MAP_FOR_EACH (struct thread, name, &(rank)->threads)
#define FOR_EACH_PROCESS(name, rank) INT_MAP_FOR_EACH (struct process, name, &(rank)->processes)

/* Or NULL. */
struct thread *thread_find(const struct traced_rank *rank, pid_t tid);
struct thread *thread_create(struct traced_rank *rank, pid_t tid);
void thread_destroy(struct traced_rank *rank, struct thread *thread);
void thread_change_id(struct traced_rank *rank, struct thread *thread, pid_t tid);
/* Makes it the first thread of a new process, whose parent may be NULL. */
void thread_found_process(struct traced_rank *rank, struct thread *thread,
                          const struct process *parent, int64_t time);
/* For a process that we did not see being made: learns what it has from /proc. */
void thread_adopt(struct traced_rank *rank, struct thread *thread, int64_t time);
/* For one that is ending: /proc closes these figures to us once its memory has gone. */
void process_read_storage(struct process *process, pid_t tid);
/* For one whose last thread has gone, and which is not yet reaped. The status is as its record's.
 */
void process_end(struct traced_rank *rank, struct process *process, int64_t wait_status,
                 int64_t time);
