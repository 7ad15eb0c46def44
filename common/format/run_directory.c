#include "common/format/run_directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/memory.h"

static int refuse_used(const char *path, struct error *error)
{
    return error_set(error, "run directory %s is not empty; remove it, or name a new one with -o",
                     path);
}

static int check_writable(const char *directory, const char *path, struct error *error)
{
    if (access(directory, W_OK | X_OK) == 0)
        return 0;
    return error_set(error, "cannot make run directory %s: %s: %s; name another with -o", path,
                     directory, strerror(errno));
}

static bool is_empty(DIR *directory)
{
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return false;
    return true;
}

int run_directory_check_parent(const char *path, struct error *error)
{
    char *copy = copy_string(path);
    int result = check_writable(dirname(copy), path, error);
    free(copy);
    return result;
}

int run_directory_check(const char *path, struct error *error)
{
    DIR *directory = opendir(path);
    if (directory) {
        bool empty = is_empty(directory);
        closedir(directory);
        return empty ? check_writable(path, path, error) : refuse_used(path, error);
    }
    if (errno != ENOENT)
        return error_set(error, "cannot use %s as the run directory: %s; name another with -o",
                         path, strerror(errno));
    return run_directory_check_parent(path, error);
}

void run_directory_refresh(const char *path)
{
    char *copy = copy_string(path), *records = format_string("%s/" RUN_RECORDS, path);
    const char *directories[] = {dirname(copy), path, records};
    for (size_t i = 0; i < COUNT_OF(directories); i++) {
        int fd = open(directories[i], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (fd >= 0)
            close(fd);
    }
    free(records);
    free(copy);
}

int run_directory_refuse_foreign(const char *path, struct error *error)
{
    run_directory_refresh(path);
    DIR *directory = opendir(path);
    if (!directory)
        return 0;
    /* In this order, because records/ is the first thing that a new run holds. */
    bool foreign = !is_empty(directory) && faccessat(dirfd(directory), RUN_RECORDS, F_OK, 0) < 0;
    closedir(directory);
    return foreign ? refuse_used(path, error) : 0;
}

int run_directory_create(const char *path, struct error *error)
{
    if (run_directory_check(path, error) < 0)
        return -1;
    if (mkdir(path, 0700) < 0 && (errno != EEXIST || chmod(path, 0700) < 0))
        return error_set_errno(error, "cannot make %s a private run directory", path);

    /* Of two jobs that found the directory empty, only one can make records/. */
    char *records = format_string("%s/" RUN_RECORDS, path);
    int result = mkdir(records, 0700);
    if (result < 0 && errno == EEXIST)
        refuse_used(path, error);
    else if (result < 0)
        error_set_errno(error, "cannot make %s", records);
    free(records);
    return result;
}

bool run_is_being_recorded(const char *path)
{
    int lock = open(path, O_RDONLY | O_CLOEXEC);
    if (lock < 0)
        return false;
    bool is_held = flock(lock, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;
    close(lock);
    return is_held;
}
