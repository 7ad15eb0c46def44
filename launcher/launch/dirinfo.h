/* RUN/dirinfo: the file systems under the working directory and the --dir paths. */
#pragma once

#include <stddef.h>

#include "common/base/error.h"

enum dirinfo_moment {
    DIRINFO_BEFORE,
    DIRINFO_AFTER,
};

/* Adds one section. Relative `others` start at `working_directory`. A path that cannot be examined
 * is described as such, and is no error. Before the job, also stores all mounts in records/.
 * Returns 0 or -1. */
int dirinfo_append(const char *run_directory, enum dirinfo_moment moment,
                   const char *working_directory, const char *const *others, size_t other_count,
                   struct error *error);
