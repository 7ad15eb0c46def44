/* Which launcher a name stands for: `mpirun` may belong to any MPI. */
#pragma once

#include "launcher/launch/dialect.h"

/* By the name alone: mpirun*, mpiexec*, srun, aprun and Open MPI's other names. */
bool is_launcher_name(const char *word);

/* For the launcher at `path`. May ask an mpirun for its version, but never runs srun or aprun. */
const struct dialect *identify_launcher(const char *path);
