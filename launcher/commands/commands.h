/* A subcommand is `int command_NAME(char **argv)`: argv[0] is its name, and it returns
 * the exit status. Each has a line here and a row in main.c's table. */
#pragma once

#include "common/base/error.h"

enum {
    EXIT_USAGE = 2, /* a wrong command line, or a job that was refused before it started */
};

/* Prints the error, and returns `status`. */
static inline int command_fail(int status, const struct error *error)
{
    tell_user("%s", error->text);
    return status;
}

struct trace_options;
/* What `lanltrace` does without a subcommand. Returns only if the job was not started. */
int command_trace(const struct trace_options *options);
/* What it does when it is run by a launcher's name. `command` is the real launcher's line. */
int wrap_launcher(char **command);

int command_wrap(char **argv);
int command_p4(char **argv);
int command_filter(char **argv);
int command_doctor(char **argv);
int command_aggregate(char **argv);
int command_finish(char **argv);
int command_report(char **argv);
int command_compare(char **argv);
int command_export(char **argv);
int command_replay(char **argv);
int command_anonymize(char **argv);
int command_stacks(char **argv);
int command_ps(char **argv);
int command_queues(char **argv);
int command_calls(char **argv);
int command_kill(char **argv);
