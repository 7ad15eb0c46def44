/* The clock probe: a small MPI program, launched like the job before and after it.
 *
 * A failure here must never stop the job: print the error, which says what to do, and go on.
 * Building and running both give up early on a SIGHUP, SIGINT, SIGQUIT or SIGTERM that is not
 * ignored, and leave that signal to the caller: its handler runs, or it stays pending if blocked.
 */
#pragma once

#include "common/base/error.h"

struct probe;

enum probe_moment {
    PROBE_BEFORE,
    PROBE_AFTER,
};

/* Finds the probe for the MPI of `launcher` (a path, or a name on PATH), building and caching it if
 * need be. The run directory exists, and its path is absolute. `program` is the job's first program
 * and its arguments, NULL-terminated, for the headings in `timing`. Returns NULL on failure. */
struct probe *probe_create(const char *launcher, const char *run_directory, char *const *program,
                           struct error *error);
/* Accepts NULL. */
void probe_destroy(struct probe *probe);

/* The words that take the place of each program of the job and of all its arguments: the path of
 * the probe's binary, then its own arguments. NULL-terminated, and owned by the probe. */
char *const *probe_words(const struct probe *probe);

/* Runs the launcher's line `command`, which holds those words, and stores the results in records/.
 * It reads /dev/null, prints nothing, has a time limit, and leaves no process behind.
 * The line should lack options that name files for the job's input or output, or the launch after
 * the job would empty them. If PROBE_BEFORE fails, skip PROBE_AFTER. Returns 0 or -1. */
int probe_run(struct probe *probe, enum probe_moment moment, char *const *command,
              struct error *error);
