/* Gets the tracer before the workers of MPI_Comm_spawn, where the launcher can be told to. */
#pragma once

#include "launcher/launch/launch_plan.h"

/* A value for the dialect's agent_variable, for the caller to free. NULL if it has none, or if the
 * user or the site has an agent already, which ours would replace. */
char *spawn_agent_of(const struct launch_plan *plan, char *const *tracer);
