/* Runs a command that nobody watches: silently, within a time limit, leaving no process behind. */
#pragma once

#include <stdbool.h>

#include "common/error.h"

struct errand {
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

enum errand_outcome {
    ERRAND_DONE,
    ERRAND_FAILED,
    ERRAND_TIMED_OUT,
    ERRAND_INTERRUPTED, /* by SIGHUP, SIGINT, SIGQUIT or SIGTERM, which the caller then gets */
};

/* Unless it is done, `error` says how it ended and quotes the first thing that it said. */
enum errand_outcome errand_run(const struct errand *errand, struct error *error);
