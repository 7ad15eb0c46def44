/* Reading /proc/TID. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum {
    PROC_PATH_SIZE = 96
};

/* Returns `path`, filled with "/proc/TID/" and then the formatted name. */
const char *proc_path(char path[PROC_PATH_SIZE], pid_t tid, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Reads the start of a file and ends it with a NUL. Returns its size, or -1 and an empty text. */
ssize_t proc_read(const char *path, char *text, size_t capacity);

/* The strings of "cmdline" or "environ", then NULL; none if it cannot be read. One free does. */
char **process_strings(pid_t pid, const char *file);
/* Whether /proc numbers processes as we do. In a container it may be that of another namespace,
 * where our children's numbers are those of strangers. */
bool proc_is_ours(void);
/* The number after `label`, as in "\nSigCgt:", or 0. */
uint64_t proc_field(const char *text, const char *label, int base);

/* What a link such as "exe" points at, for the caller to free; or NULL. */
char *proc_link(const char *path);
/* Cuts the " (deleted)" from the name of a file that has gone. Returns whether it was there. */
bool proc_drop_deleted_mark(char *name);
