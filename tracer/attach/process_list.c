#include "tracer/attach/process_list.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/int_map.h"
#include "common/base/memory.h"
#include "common/base/whole_file.h"
#include "tracer/inspect/proc.h"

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

char **process_strings(pid_t pid, const char *file)
{
    char path[PROC_PATH_SIZE];
    size_t size = 0, count = 0;
    char *bytes = read_whole_file(proc_path(path, pid, "%s", file), &size);
    for (size_t at = 0; bytes && at < size; at += strlen(bytes + at) + 1)
        count++;
    char **strings = allocate((count + 1) * sizeof *strings + size + 1);
    char *next = (char *)(strings + count + 1);
    if (bytes)
        memcpy(next, bytes, size);
    for (size_t i = 0; i < count; i++, next += strlen(next) + 1)
        strings[i] = next;
    free(bytes);
    return strings;
}

bool name_is_among(const char *name, const char *names)
{
    for (size_t length; (length = strcspn(names, " ")); names += length + (names[length] == ' '))
        if (strlen(name) == length && strncmp(names, name, length) == 0)
            return true;
    return false;
}
