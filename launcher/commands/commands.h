/* A subcommand is `int command_NAME(int argc, char **argv)`: argv[0] is its name, and it returns
 * the exit status. Each has a line here and a row in main.c's table. */
#pragma once

enum {
    EXIT_USAGE = 2, /* a wrong command line, or a job that was refused before it started */
};

struct trace_options;
/* What `lanltrace` does without a subcommand. Returns only if the job was not started. */
int command_trace(const struct trace_options *options);
/* What it does when it is run by a launcher's name. `command` is the real launcher's line. */
int wrap_launcher(char **command);

int command_wrap(int argc, char **argv);
int command_p4(int argc, char **argv);
int command_filter(int argc, char **argv);
int command_doctor(int argc, char **argv);
int command_aggregate(int argc, char **argv);
int command_finish(int argc, char **argv);
int command_report(int argc, char **argv);
int command_export(int argc, char **argv);
int command_anonymize(int argc, char **argv);
int command_stacks(int argc, char **argv);
int command_ps(int argc, char **argv);
int command_queues(int argc, char **argv);
int command_calls(int argc, char **argv);
int command_kill(int argc, char **argv);
