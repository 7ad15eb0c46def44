/* Where a subcommand's output goes. A file is replaced only once the new one is whole. */
#pragma once

#include <stdio.h>

#include "common/base/error.h"

struct output {
    FILE *file;
    const char *name;     /* as the user gave it; NULL for stdout */
    char *target, *draft; /* NULL for stdout, a pipe or a device, which are written as they are */
};

/* These return 0 or -1. `failure` is the errno value of a failed write, or 0. */
int output_open(struct output *output, const char *name, struct error *error);
int output_close(struct output *output, int failure, struct error *error);
