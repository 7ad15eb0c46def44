/* What is shared by the subcommands that read one stored run: `NAME RUN [OPTIONS]`. */
#pragma once

#include <stdio.h>

#include "common/base/options.h"
#include "launcher/commands/output.h"
#include "reports/reader/run.h"

struct run_request {
    const char *run_directory, *second_run_directory;
    const char *output; /* -o; NULL for stdout */
    const char *format; /* --format, or NULL */
    void *settings;     /* the command's own */
};

struct run_command {                  /* each function returns 0 or -1 */
    const char *help;                 /* its first line is the usage */
    const struct option_row *options; /* the command's own, beside -o */
    /* Once all options are known, and before the run is opened. */
    int (*check)(const struct run_request *request, struct error *error);
    int (*perform)(const struct run_request *request, const struct run *run, struct error *error);
    bool has_formats;
    bool takes_two_runs; /* and opens the second itself */
};

/* Prints any error, and returns the exit status. */
int run_command_main(const struct run_command *command, void *settings, char **argv);

/* What follows the last dot of -o, or "". */
const char *run_request_suffix(const struct run_request *request);
/* What `find` gives for --format; else for that ending, if it is a format; else for `usual`. */
#define RUN_FORMAT_OF(request, find, usual, error)                                                 \
    find((request)->format                          ? (request)->format                            \
         : find(run_request_suffix(request), error) ? run_request_suffix(request)                  \
                                                    : (usual),                                     \
         error)
