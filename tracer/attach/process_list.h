/* The processes of this host, as a tree. */
#pragma once

#include "common/launch/proc.h"
#include "common/launch/process_stat.h"
#include "common/launch/rank.h"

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
