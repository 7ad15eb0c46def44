/* Preloaded, it does as an NFS client: a name that was absent stays so until its directory is
 * opened. It remembers the highest name on the path that was missing. */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Thread_local char absent[PATH_MAX];

static bool is_remembered(const char *path)
{
    size_t size = strlen(absent), parent = size ? (size_t)(strrchr(absent, '/') - absent) : 0;
    if (size && strlen(path) == parent && strncmp(path, absent, parent) == 0)
        *absent = '\0';
    if (*absent && strncmp(path, absent, size) == 0 && (!path[size] || path[size] == '/'))
        return (errno = ENOENT) != 0;
    if (*absent || !strstr(path, "/nfs/") || access(path, F_OK) == 0)
        return false;
    snprintf(absent, sizeof absent, "%s", path);
    for (char *slash = strstr(absent, "/nfs/") + 4; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (access(absent, F_OK) != 0)
            break;
        *slash = '/';
    }
    return (errno = ENOENT) != 0;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    return !(flags & O_CREAT) && is_remembered(path) ? -1 : openat(AT_FDCWD, path, flags, mode);
}

FILE *fopen(const char *path, const char *mode)
{
    FILE *(*next)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen");
    return *mode == 'r' && is_remembered(path) ? NULL : next(path, mode);
}

DIR *opendir(const char *path)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC, 0);
    return fd < 0 ? NULL : fdopendir(fd);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
