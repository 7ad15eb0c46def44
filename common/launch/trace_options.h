/* The options that `lanltrace` and `lanltrace-tracer` share. Strings point into argv. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/base/error.h"

enum {
    DEFAULT_CRASH_TIMEOUT_S = 60,
    DEFAULT_MAX_CORES = 20,
};

struct trace_options {
    const char *run_directory; /* -o, or NULL */
    const char *filter;
    const char *filter_file;
    const char *path_filter;
    const char *logged_functions, *counted_functions; /* --calls, --count-calls */
    const char **described_directories;               /* --dir */
    size_t described_directory_count;
    char *directory_list; /* owned: what they point into, if they came from a variable */
    /* Where run_directory exists, add -2, -3...: one variable serves all the launches of a script.
     */
    bool numbers_run_directory;
    /* Internal, --job ID: `lanltrace` made the run directory and will finish the run.
     * NULL for tracers placed by hand. */
    const char *job_id;
    /* Internal, --cpu-mask LIST: the affinity that `lanltrace` started with, as in "0-3,8", or
     * NULL. On the launch host the aggregator stays within it. */
    const char *cpu_mask;
    /* Internal, --descriptor-limit N: the soft limit to give the app back, or 0 to leave it. */
    long descriptor_limit;
    /* Internal, --alone: this is rank 0 of 1, whatever launcher variables were inherited. */
    bool alone;
    /* Internal, --rank N --ranks N: for a launcher that sets no variables. Otherwise `ranks` is 0.
     */
    long rank, ranks;
    /* Internal, --executable PATH: the file that the launcher would have found for command[0]
     * where execvp would not, or NULL. */
    const char *executable;
    double hang_timeout_s; /* or 0 */
    double crash_timeout_s;
    long max_cores;
    bool crash_stacks;
    bool sockets;
    bool count_uncaptured;
    bool fast_path;
    bool probe_clocks;
    bool render_text;
    bool dry_run;
    bool help;
    bool version;
    char **command;    /* the words after the options, NULL-terminated; may be empty */
    bool after_dashes; /* the command followed "--" */
};

/* Fills in defaults too. After the internal option --escaped, values are as word_escape made them,
 * and are unescaped in place. Returns 0 or -1. */
int trace_options_parse(struct trace_options *options, int argc, char **argv, struct error *error);
/* The same for a launcher's line that has no place for our options: --filter-file comes from
 * LANLTRACE_FILTER_FILE, and so on. */
int trace_options_from_variables(struct trace_options *options, char **command,
                                 struct error *error);
void trace_options_release(struct trace_options *options);
/* The lines of --help that describe these options. */
extern const char trace_options_help[];
