#include "common/base/paths.h"

#include <dirent.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/memory.h"

char *path_join(const char *directory, const char *path)
{
    if (path[0] == '/' || !directory[0])
        return copy_string(path);
    const char *separator = directory[strlen(directory) - 1] == '/' ? "" : "/";
    return format_string("%s%s%s", directory, separator, path);
}

char *path_find_program(const char *name, const char *search_path, const char *directory)
{
    if (strchr(name, '/'))
        search_path = "";
    else if (!search_path && !(search_path = getenv("PATH")))
        search_path = "/bin:/usr/bin";

    char *entries = copy_string(search_path), *rest = entries, *found = NULL;
    bool exists = false;
    for (const char *entry; !found && *name && (entry = strsep(&rest, ":"));) {
        char *relative = path_join(entry, name), *candidate = path_join(directory, relative);
        struct stat status;
        bool present = stat(candidate, &status) == 0;
        exists |= present;
        if (present && S_ISREG(status.st_mode) && access(candidate, X_OK) == 0)
            found = candidate;
        else
            free(candidate);
        free(relative);
    }
    free(entries);
    errno = exists ? EACCES : ENOENT;
    return found;
}

bool directory_holds_more_than(const char *path, const char *allowed)
{
    DIR *directory = opendir(path);
    bool holds_more = false;
    for (const struct dirent *entry; directory && !holds_more && (entry = readdir(directory));)
        holds_more = strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
                     (!allowed || strcmp(entry->d_name, allowed) != 0);
    if (directory)
        closedir(directory);
    return holds_more;
}
