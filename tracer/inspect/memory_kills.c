#include "tracer/inspect/memory_kills.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/base/whole_file.h"
#include "common/format/record.h"
#include "common/launch/proc.h"

static int64_t count_in(const char *path)
{
    const char *label = "\noom_kill ";
    char *text = read_whole_file(path, &(size_t){0});
    int64_t count = text && strstr(text, label) ? (int64_t)proc_field(text, label, 10) : UNKNOWN;
    free(text);
    return count;
}

/* A group that has no memory controller of its own is counted in the nearest that has. */
static int64_t count_in_group(const char *groups, const char *label, const char *root,
                              const char *file)
{
    const char *name = groups ? strstr(groups, label) : NULL;
    if (!name)
        return UNKNOWN;
    name += strlen(label);
    int64_t count = UNKNOWN;
    for (const char *end = strchrnul(name, '\n'); end && count == UNKNOWN;
         end = memrchr(name, '/', end - name)) {
        char *path = format_string("%s%.*s/%s", root, (int)(end - name), name, file);
        count = count_in(path);
        free(path);
    }
    return count;
}

struct memory_kills memory_kills_read(void)
{
    char *groups = read_whole_file("/proc/self/cgroup", &(size_t){0});
    struct memory_kills kills = {
        count_in("/proc/vmstat"),
        count_in_group(groups, ":memory:", "/sys/fs/cgroup/memory", "memory.oom_control")};
    if (kills.in_group == UNKNOWN)
        kills.in_group = count_in_group(groups, "0::", "/sys/fs/cgroup", "memory.events");
    free(groups);
    return kills;
}
