/* The options that `lanltrace` and `lanltrace-tracer` share. Strings point into argv. */
#pragma once

#include "common/format/capture_settings.h"
#include "common/launch/settings.h"

/* Only the programs' entry points see the whole. All else is given one part. */
struct trace_options {
    struct capture_settings capture;
    struct run_settings run;
    char *directory_list; /* owned: what run.described points into, if it came from a variable */
    /* Where the directory exists, add -2, -3...: one variable serves all of a script's launches. */
    bool numbers_run_directory;
    bool probe_clocks, dry_run, help, version;
    /* The rest of the options are internal. */
    long descriptor_limit; /* the soft limit to give the app back, or 0 to leave it */
    bool alone;            /* this is rank 0 of 1, whatever launcher variables were inherited */
    long rank, ranks;      /* for a launcher that sets no variables; otherwise `ranks` is 0 */
    /* The file that the launcher would have found for command[0] where execvp would not. */
    const char *executable;
    bool as_agent;  /* the launcher puts us before all that it starts: trace only what is spawned */
    long handover;  /* a descriptor over which another tracer hands us a process, or 0 */
    bool escaped;   /* the values that follow are as word_escape made them */
    char **command; /* the words after the options, NULL-terminated; may be empty */
    bool after_dashes; /* the command followed "--" */
};

/* Fills in defaults too. Escaped values are unescaped in place. Returns 0 or -1. */
int trace_options_parse(struct trace_options *options, char **argv, struct error *error);
/* The same for a launcher's line that has no place for our options: --filter-file comes from
 * LANLTRACE_FILTER_FILE, and so on. */
int trace_options_from_variables(struct trace_options *options, char **command,
                                 struct error *error);
/* After either, even if it failed. */
void trace_options_release(struct trace_options *options);
/* The lines of --help that describe these options. */
extern const char trace_options_help[];
