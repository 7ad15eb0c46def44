/* Launchers that run inside the rank, as mpirun does in a job script. */
#pragma once

#include "common/launch/placement.h"
#include "tracer/threads/rank.h"

/* Shared by the launcher's process and its descendants. */
struct launch {
    int users;
    int64_t process; /* the launcher's number */
    uint64_t ordinal;
    char name[ORIGIN_SIZE];
    bool is_script;
    bool is_explained;      /* a rank was found under it, or it was only asked for help */
    struct int_map workers; /* how many spawned ranks have had each world and number */
};

void launch_inherit(struct process *child, const struct process *parent);
/* The process has executed a program, which may be a launcher. */
void launch_notice_program(struct traced_rank *rank, struct process *process);
/* The thread is entering exec. Returns true if a launcher is starting a rank by it. */
bool launch_starts_rank(const struct traced_rank *rank, const struct thread *thread,
                        char *const *environment, struct rank_identity *inner);
/* The process has ended. A launcher under which no rank was found has started them out of sight. */
void launch_leave(struct traced_rank *rank, struct process *process, int64_t time);
