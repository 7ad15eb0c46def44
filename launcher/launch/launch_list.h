/* A launcher's command line, taken apart. Looks at nothing but the words. */
#pragma once

#include "common/base/error.h"
#include "launcher/launch/dialect.h"
#include "launcher/launch/words.h"

/* One part of a list such as `-n 1 ./a : -n 2 ./b`. Owns all of its strings. */
struct launch_entry {
    struct words options;       /* without the one that names `file` */
    struct words probe_options; /* those that the clock probe repeats */
    struct words prefix;        /* as in `numactl -l lanltrace-tracer -- PROGRAM`; mostly empty */
    struct words program;       /* with its arguments; empty if there are only options */
    bool wants_mpi_calls;       /* had -dbg=ltrace */
    long ranks;                 /* if an option of MEANS_RANK_COUNT says; else 0 */
    unsigned meanings;          /* bit M: it has an option that means M */
    size_t interpreter_words;   /* at the start of `program`, which the caller has put there */

    /* Where the launcher would look for the program. Each may be NULL. */
    char *directory;
    char *search_path;
    char *path_variable;
    bool elsewhere;
    char *executable; /* set by the caller where execvp would not find the program */

    char *file_option; /* such as "--app", or NULL */
    char *file;
    struct words file_arguments; /* srun adds these to each program of the file */
    struct launch_list *listed;  /* the file's entries, once the caller has read it */
};

struct launch_list { /* all zeros is an empty list */
    struct launch_entry *entries;
    size_t count;
};

/* Whether this is -dbg=lanltrace or -dbg=ltrace. These are ours, and reach no launcher. */
bool is_hook_option(const char *word);

/* Adds the entries of `words`, which follow the launcher's name and are divided at each ":".
 * Returns 0 or -1; release the list either way. */
int launch_list_parse(struct launch_list *list, const struct dialect *dialect, char *const *words,
                      size_t count, struct error *error);
/* The same for a single entry. Without a dialect, the words are a program and its arguments. */
int launch_list_parse_entry(struct launch_list *list, const struct dialect *dialect,
                            char *const *words, size_t count, struct error *error);
void launch_list_release(struct launch_list *list);

/* Adds the entry's program to `line`, behind `tracer`: the tracer's path and settings. */
void launch_entry_add_traced(const struct launch_entry *entry, char *const *tracer,
                             struct words *line);
