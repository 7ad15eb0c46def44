/* /proc/PID/stat. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct process_stat {
    char name[16];
    char state;
    pid_t parent;
    uint32_t threads;
    uint64_t user_ns, system_ns, started_ns; /* the last since boot */
    uint64_t resident_bytes, virtual_bytes, major_faults;
};

/* Returns false, and the state 'X', if the process has gone. */
bool process_stat_read(pid_t pid, struct process_stat *stat);
