#include "launcher/launch/wrappers.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/buffer.h"
#include "common/base/memory.h"
#include "common/base/paths.h"

bool is_wrapper(const char *path)
{
    char *target = realpath(path, NULL);
    bool found = target && strcmp(basename(target), "lanltrace") == 0;
    free(target);
    return found;
}

static bool holds_wrappers(const char *folder)
{
    static const char *const names[] = {"mpirun", "mpiexec", "srun", "aprun"};
    bool found = false;
    for (size_t i = 0; !found && i < COUNT_OF(names); i++) {
        char *path = path_join(folder, names[i]);
        found = is_wrapper(path);
        free(path);
    }
    return found;
}

void wrappers_leave_path(void)
{
    const char *variable = getenv("PATH");
    if (!variable)
        return;
    char *folders = copy_string(variable), *rest = folders;
    struct buffer kept = {0};
    for (const char *folder; (folder = strsep(&rest, ":"));)
        if (!holds_wrappers(folder))
            put_format(&kept, ":%s", folder);
    if (kept.size)
        setenv("PATH", kept.data + 1, 1);
    else
        unsetenv("PATH");
    buffer_release(&kept);
    free(folders);
}
