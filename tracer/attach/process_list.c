#include "tracer/attach/process_list.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/int_map.h"
#include "common/base/memory.h"

static void link_families(struct process_list *list)
{
    struct int_map by_pid = {0};
    for (size_t i = 0; i < list->count; i++)
        int_map_put(&by_pid, list->processes[i].pid, &list->processes[i]);
    for (size_t i = list->count; i-- > 0;) {
        struct listed_process *process = &list->processes[i];
        if (!(process->parent = int_map_get(&by_pid, process->stat.parent)))
            continue;
        process->next_sibling = process->parent->first_child;
        process->parent->first_child = process;
    }
    int_map_clear(&by_pid, NULL);
}

struct process_list process_list_read(void)
{
    struct process_list list = {0};
    DIR *proc = opendir("/proc");
    uid_t user = geteuid();
    for (const struct dirent *entry; proc && (entry = readdir(proc));) {
        struct listed_process process = {.pid = (pid_t)strtol(entry->d_name, NULL, 10)};
        struct stat owner;
        if (process.pid && fstatat(dirfd(proc), entry->d_name, &owner, 0) == 0 &&
            owner.st_uid == user && process_stat_read(process.pid, &process.stat))
            ARRAY_APPEND(list.processes, list.count, process);
    }
    if (proc)
        closedir(proc);
    link_families(&list);
    return list;
}
