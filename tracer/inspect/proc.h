/* Reading /proc/TID. */
#pragma once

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

/* The number after `label`, as in "\nSigCgt:", or 0. */
uint64_t proc_field(const char *text, const char *label, int base);
