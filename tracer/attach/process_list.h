/* The processes of this host, as a tree. */
#pragma once

#include "tracer/inspect/process_stat.h"

struct listed_process {
    pid_t pid;
    struct process_stat stat;
    struct listed_process *parent, *first_child, *next_sibling;
};

struct process_list {
    size_t count;
    struct listed_process *processes;
};

/* Only our own user's. */
struct process_list process_list_read(void);

/* The strings of "cmdline" or "environ", then NULL; none if it cannot be read. One free does. */
char **process_strings(pid_t pid, const char *file);
/* Whether a name is one of several that have spaces between them. */
bool name_is_among(const char *name, const char *names);
