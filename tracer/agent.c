#include "tracer/agent.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/paths.h"
#include "common/launch/proc.h"
#include "common/launch/settings.h"

void agent_leave_environment(void)
{
    unsetenv(OPEN_MPI4_AGENT_VARIABLE);
    unsetenv(OPEN_MPI5_AGENT_VARIABLE);
}

/* A worker that the job itself has wrapped, or that has a tracer already, needs no other. */
bool agent_should_trace(const struct placement *placement)
{
    char status[512];
    proc_read("/proc/self/status", status, sizeof status);
    return placement->is_spawned && !proc_field(status, "\nTracerPid:", 10);
}

char *agent_find_program(const char *name)
{
    const char *added = getenv("OMPI_exec_path");
    if (strchr(name, '/'))
        return NULL;
    char *found = added ? path_find_program(name, added, "") : NULL;
    if (found)
        return found;
    found = path_find_program(name, NULL, "");
    free(found);
    return found ? NULL : path_find_program(name, ".", "");
}
