/* Runs the job as our child, in the state that we were started in, and outlives it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/error.h"

/* Notes that state. From here on signals do not end this process, and its limit of descriptors is
 * raised. Call it once, first. */
void supervisor_begin(void);
/* The soft limit of descriptors that we were started with, if it has been raised; otherwise 0. */
long supervisor_user_descriptor_limit(void);
/* The latest of HUP, INT, QUIT and TERM to have arrived since the last call, or 0. */
int supervisor_take_signal(void);
/* When the first of those came, on the wall clock. */
int64_t supervisor_signal_time(void);

struct supervised_job {
    char *const *command;
    const char *shell_name; /* the path that a shell would have put in the variable "_" */
    bool keeps_raised_limit;
    /* Called, unless NULL, before HUP, QUIT or TERM is passed on. */
    void (*before_ending)(const void *context);
    const void *context;
};

/* Waits for the job, passing on the signals that only we got. If one came before it could start,
 * it never does, and counts as killed by that. Returns its wait status, or -1. */
int supervisor_run(const struct supervised_job *job, struct error *error);

/* Ends this process in the way that the status describes. */
_Noreturn void supervisor_exit_like(int wait_status);
