/* Open MPI can put a program before all that it starts, which is the only way to get before the
 * workers of MPI_Comm_spawn. The job's own ranks pass through it too. */
#pragma once

#include "common/launch/placement.h"

/* Takes the agent out of the environment, which the job should not see it in. */
void agent_leave_environment(void);
bool agent_should_trace(const struct placement *placement);
/* The file that Open MPI would have run, where execvp would not find it; else NULL. */
char *agent_find_program(const char *name);
