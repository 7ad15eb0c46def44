/* The command line that `stacks`, `ps` and `kill` share: a job, some of its ranks, and how to
 * reach them. */
#pragma once

#include <getopt.h>

#include "launcher/attach/snapshot_source.h"

enum {
    OPTION_RANKS = 'r',
    OPTION_AGENT = 256,
    OPTION_TIMEOUT,
    OPTION_OWN, /* a command numbers its own long options from here */
};

/* For the end of a command's table. */
#define JOB_QUERY_OPTIONS                                                                          \
    {"ranks", required_argument, NULL, OPTION_RANKS},                                              \
        {"agent", required_argument, NULL, OPTION_AGENT},                                          \
        {"timeout", required_argument, NULL, OPTION_TIMEOUT},                                      \
    {                                                                                              \
        "help", no_argument, NULL, 'h'                                                             \
    }

struct job_query {
    struct rank_set ranks; /* the chosen ones, or else all */
    int timeout_ms;
    struct snapshot_source *source;
};

struct job_command {
    const char *help; /* the usage line, and then the command's own options */
    const char *letters;
    const struct option *options;
    /* These return 0 or -1. `take_option` may be NULL if the command has none of its own. */
    int (*take_option)(void *settings, int option, const char *value, struct error *error);
    int (*run)(void *settings, struct job_query *query, struct error *error);
};

/* Parses, reaches the job, runs the command and prints any error. Returns the exit status. */
int job_command_main(const struct job_command *command, void *settings, int argc, char **argv);

/* Fills an empty survey from the query's ranks. Fails if none answers. Returns 0 or -1; release
 * the survey either way. */
int job_query_ask(const struct job_query *query, unsigned parts, int signal, struct survey *survey,
                  struct error *error);

/* A number in a range, for an option. Returns 0 or -1. */
int parse_option_number(const char *option, const char *text, double least, double most,
                        double *number, struct error *error);
/* Prints and empties the buffer. */
void print_buffer(struct buffer *buffer);
