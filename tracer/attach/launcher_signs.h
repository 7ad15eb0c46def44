/* What a command line tells of how a job was launched. Each result is for the caller to free. */
#pragma once

#include "tracer/attach/process_list.h"

/* The address that a daemon reports to, which all of a job's daemons share. It is on their command
 * lines, and so on those of the agents that started them. Or NULL. */
char *daemon_address(char *const *command);
/* The command that Open MPI was told to reach hosts with, or else ssh. */
char *launcher_agent(pid_t launcher);
/* In a command that starts a daemon through an agent such as ssh, the index of the host; or 0.
 * The words before it will be run again, so nothing else may pass for such a command. */
size_t agent_host_index(char *const *command);
/* The run directory, if lanltrace traces this process; else NULL. */
char *traced_run_directory(pid_t pid);
