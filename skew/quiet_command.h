/* Runs a command that nobody watches: silently, within a time limit, leaving no process behind. */
#pragma once

#include <stdbool.h>

#include "common/base/error.h"

struct quiet_command {
    char *const *command;
    const char *log; /* the file that gets its stdout and stderr */
    int time_limit_s;
    /* NULL, or NAME, VALUE pairs and then NULL: set for the command unless already set. */
    const char *const *environment;
    /* If given, this decides success, not the exit status. A command that lingers after it has come
     * true is ended. */
    bool (*has_delivered)(const char *subject);
    const char *subject;
};

enum quiet_command_outcome {
    QUIET_COMMAND_DONE,
    QUIET_COMMAND_FAILED,
    QUIET_COMMAND_TIMED_OUT,
    QUIET_COMMAND_INTERRUPTED, /* by SIGHUP, SIGINT, SIGQUIT or SIGTERM; the caller gets it */
};

/* Unless it is done, `error` says how it ended and quotes the first thing that it said. */
enum quiet_command_outcome quiet_command_run(const struct quiet_command *run, struct error *error);
