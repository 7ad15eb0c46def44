#include "common/launch/process_stat.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/launch/proc.h"

enum field { /* as proc(5) numbers them */
    FIELD_PARENT = 4,
    FIELD_MAJOR_FAULTS = 12,
    FIELD_USER_TIME = 14,
    FIELD_SYSTEM_TIME = 15,
    FIELD_THREADS = 20,
    FIELD_START_TIME = 22,
    FIELD_VIRTUAL_BYTES = 23,
    FIELD_RESIDENT_PAGES = 24,
};

bool process_stat_read(pid_t pid, struct process_stat *stat)
{
    *stat = (struct process_stat){.state = 'X'};
    char path[PROC_PATH_SIZE], text[1024];
    proc_read(proc_path(path, pid, "stat"), text, sizeof text);
    char *name = strchr(text, '('), *next = strrchr(text, ')'); /* a name may hold either */
    if (!name || !next)
        return false;
    snprintf(stat->name, sizeof stat->name, "%.*s", (int)(next - name - 1), name + 1);
    stat->state = next[2];
    next += 3;
    uint64_t fields[FIELD_RESIDENT_PAGES + 1];
    for (int i = FIELD_PARENT; i <= FIELD_RESIDENT_PAGES; i++)
        fields[i] = strtoull(next, &next, 10);
    uint64_t tick_ns = SECOND_NS / sysconf(_SC_CLK_TCK);
    stat->parent = fields[FIELD_PARENT];
    stat->major_faults = fields[FIELD_MAJOR_FAULTS];
    stat->threads = fields[FIELD_THREADS];
    stat->user_ns = fields[FIELD_USER_TIME] * tick_ns;
    stat->system_ns = fields[FIELD_SYSTEM_TIME] * tick_ns;
    stat->started_ns = fields[FIELD_START_TIME] * tick_ns;
    stat->virtual_bytes = fields[FIELD_VIRTUAL_BYTES];
    stat->resident_bytes = fields[FIELD_RESIDENT_PAGES] * getpagesize();
    return true;
}
