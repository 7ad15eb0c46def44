/* The command line that `stacks`, `ps` and `kill` share: a job, some of its ranks, and how to
 * reach them. */
#pragma once

#include "common/base/options.h"

#include "launcher/attach/snapshot_source.h"

struct job_query {
    struct rank_set ranks; /* the chosen ones, or else all */
    int timeout_ms;
    struct snapshot_source *source;
};

struct job_command {
    const char *help;                 /* the usage line, and then the command's own options */
    const struct option_row *options; /* or NULL */
    /* Returns 0 or -1. */
    int (*run)(void *settings, struct job_query *query, struct error *error);
    bool reads_endings; /* it also works on a run that is over */
};

/* Parses, reaches the job, runs the command and prints any error. Returns the exit status. */
int job_command_main(const struct job_command *command, void *settings, char **argv);

/* Fills an empty survey from the query's ranks. Fails if none answers. Returns 0 or -1; release
 * the survey either way. */
int job_query_ask(const struct job_query *query, unsigned parts, int signal, struct survey *survey,
                  struct error *error);

/* Prints and empties the buffer. */
void print_buffer(struct buffer *buffer);

/* For --format, whose field is a bool that says JSON. */
int take_job_format(const struct option_row *option, const char *value, struct error *error);
#define JOB_FORMAT_HELP "  --format text|json      what is printed (default text)\n"
