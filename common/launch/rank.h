/* What launchers tell their ranks, and the names by which they are known. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct rank {
    uint32_t number;
    uint32_t count; /* of ranks in the job, or 0 if the launcher does not say */
};

/* The variables of one family of launchers. All but the first may be NULL. */
struct rank_family {
    const char *number, *counts[2];
    const char *sign;       /* must be set too, where `number` is a name that anybody might use */
    const char *daemons;    /* the names of processes that start no other kind of rank */
    const char *names[2];   /* together they tell one launch from another; the first must be set */
    const char *ranks_here; /* on this host */
    const char *hosts;      /* how many the job has */
    const char *spawned;    /* is set for the workers of MPI_Comm_spawn */
    const char *restarts;   /* how often the launcher has started all ranks again */
};

/* Innermost first, where nothing else tells: under `salloc mpirun`, every rank inherits
 * SLURM_PROCID=0. The last has no `number`. */
extern const struct rank_family rank_families[];

/* Or NULL. `name` may be NULL. */
const char *environment_value(char *const *environment, const char *name);
/* Returns false if the family's variables are not there. */
bool rank_of_family(const struct rank_family *family, char *const *environment, struct rank *rank);

/* Takes the name of a process or a program. */
bool is_daemon_name(const char *name);
bool is_launcher_process_name(const char *name);
/* Whether a name is one of several that have spaces between them. Accepts NULL for none. */
bool name_is_among(const char *name, const char *names);
