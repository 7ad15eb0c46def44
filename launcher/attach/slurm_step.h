/* The step that a running srun has started. */
#pragma once

#include <sys/types.h>

#include "common/base/error.h"
#include "launcher/launch/words.h"

struct slurm_step {
    char *id; /* JOB.STEP */
    struct words nodes;
};

/* Asks scontrol about an srun on this host. Returns 0 or -1; release the step either way. */
int slurm_step_find(struct slurm_step *step, pid_t srun, int timeout_ms, struct error *error);
/* Adds the words that run one task on a node, beside the step's own. */
void slurm_step_add_overlap(const struct slurm_step *step, const char *node, struct words *command);
void slurm_step_release(struct slurm_step *step);
