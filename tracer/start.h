/* The app keeps the pid that the launcher started. The tracer forks itself away, into a session of
 * its own, and takes hold of the process that it came from. */
#pragma once

#include <linux/filter.h>
#include <stdbool.h>
#include <sys/types.h>

#include "common/base/error.h"

/* Returns twice: 0 in the original process, once it is traced, and that process's pid in the
 * tracer. Or once, with -1. Unless it `seizes`, the original waits until the tracer has
 * ended. */
pid_t start_tracer(bool seizes, struct error *error);

/* In the original process: installs the filter, if any, and executes the program as execvp does.
 * Returns only on failure, with the exit status that a shell would give. */
int start_app(const struct sock_fprog *filter, const char *program, char **command,
              struct error *error);
