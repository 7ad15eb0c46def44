/* What will probably fail when the job's program runs in a container. */
#pragma once

#include "launcher/launch/launch_plan.h"

/* Tells the user, with the way out. `tracer` is its path. */
void containers_warn(const struct launch_plan *plan, const char *tracer, const char *run_directory);
