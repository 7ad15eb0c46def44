/* The wrappers are links to lanltrace named mpirun, mpiexec and srun, which the mpitrace module
 * puts first on PATH. They are no scripts, because a shell would alter the job's environment. */
#pragma once

#include <stdbool.h>

/* Whether this file is a wrapper, of this installation or another. */
bool is_wrapper(const char *path);
/* Takes their folders off PATH, so that neither we nor anything that the job starts finds one. */
void wrappers_leave_path(void);
