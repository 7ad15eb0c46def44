/* The user's built probes: one directory for each MPI and version of the probe's source. */
#pragma once

#include "common/base/error.h"

struct cached_probe {
    char *compiler; /* or NULL if there is none */
    char *source;
    char *binary; /* may not exist yet */
};

/* Makes the entry for the MPI of this launcher and program, which may be NULL, with the source in
 * it. Returns 0 or -1; release the entry either way. */
int cached_probe_open(struct cached_probe *entry, const char *launcher, const char *program,
                      struct error *error);
void cached_probe_release(struct cached_probe *entry);

/* Builds the binary unless it is there, with the compiler's output in `log`. Returns 0 or -1. */
int cached_probe_build(const struct cached_probe *entry, const char *log, struct error *error);
/* The shell command that does the same, for the caller to free. */
char *cached_probe_build_command(const struct cached_probe *entry);
