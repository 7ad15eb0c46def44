/* RUN/dirinfo: the file systems under the working directory and the --dir paths. */
#pragma once

#include <stddef.h>

#include "common/base/options.h"

enum dirinfo_moment {
    DIRINFO_BEFORE,
    DIRINFO_AFTER,
};

/* Adds one section. Relative `others` start at `working_directory`. A path that cannot be examined
 * is described as such, and is no error. Before the job, also stores all mounts in records/.
 * A failure is only told, for the job must go on. */
void dirinfo_append(const char *run_directory, const char *working_directory,
                    const struct option_values *others, enum dirinfo_moment moment);
