/* The commands that are made from the user's: the traced job's and the clock probe's. */
#pragma once

#include "launcher/launch/launch_plan.h"

struct traced_launch {
    struct words command;
    /* The rewritten program files that the command names, which are yet to be written. */
    struct words file_paths, file_texts;
    char *agent; /* see spawn_agent.h; or NULL */
};

/* Puts `tracer`, its path and settings, before each program. Returns 0 or -1; release the launch
 * either way. */
int launch_command_trace(const struct launch_plan *plan, char *const *tracer,
                         const char *run_directory, struct traced_launch *launch,
                         struct error *error);
void traced_launch_release(struct traced_launch *launch);

/* The launcher's line with `probe` in the place of each program and its arguments. */
struct words launch_command_probe(const struct launch_plan *plan, char *const *probe);
