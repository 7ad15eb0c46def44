/* Makes a run's file calls again. The first rank plans and leads; any others follow it. */
#pragma once

#include <stdbool.h>

#include "common/base/error.h"

struct replay_request {
    const char *run_directory, *directory;
    bool is_fast;
};

/* Plays one rank if a launcher started this process, and otherwise all. Returns 0 or -1. The error
 * is empty if the user has been told already. */
int replay(const struct replay_request *request, struct error *error);
