/* The frame of the subcommands that read one stored run: `NAME RUN [OPTIONS]`. */
#pragma once

#include <getopt.h>
#include <stdio.h>

#include "reports/reader/run.h"

/* For the end of a command's table of options. */
#define RUN_COMMAND_OPTIONS                                                                        \
    {"output", required_argument, NULL, 'o'}, {"help", no_argument, NULL, 'h'},                    \
    {                                                                                              \
        0                                                                                          \
    }

struct run_request {
    const char *run_directory;
    const char *output; /* -o; NULL for stdout */
    const char *format; /* --format, which is option 'f'; or NULL */
    void *settings;     /* the command's own */
};

struct run_command {  /* each function returns 0 or -1 */
    const char *help; /* its first line is the usage */
    const struct option *options;
    /* For the command's own options. */
    int (*take_option)(void *settings, int option, const char *value, struct error *error);
    /* Once all options are known, and before the run is opened. */
    int (*check)(const struct run_request *request, struct error *error);
    int (*perform)(const struct run_request *request, const struct run *run, struct error *error);
};

/* Prints any error, and returns the exit status. */
int run_command_main(const struct run_command *command, void *settings, int argc, char **argv);

/* What follows the last dot of -o, or "". */
const char *run_request_suffix(const struct run_request *request);
/* -o, or stdout. Returns NULL on failure. */
FILE *run_output_open(const struct run_request *request, struct error *error);
/* `failure` is the errno value of a failed write, or 0. Returns 0 or -1. */
int run_output_close(const struct run_request *request, FILE *file, int failure,
                     struct error *error);
