#include "launcher/launch/wrappers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
    char *folders = copy_string(variable), *rest = folders, *kept;
    size_t size;
    FILE *out = open_memstream(&kept, &size);
    for (const char *folder; (folder = strsep(&rest, ":"));)
        if (!holds_wrappers(folder))
            fprintf(out, ":%s", folder);
    fclose(out);
    if (size)
        setenv("PATH", kept + 1, 1);
    else
        unsetenv("PATH");
    free(kept);
    free(folders);
}
