#include "common/launch/proc.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/base/whole_file.h"

const char *proc_path(char path[PROC_PATH_SIZE], pid_t tid, const char *format, ...)
{
    int length = snprintf(path, PROC_PATH_SIZE, "/proc/%d/", tid);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path + length, PROC_PATH_SIZE - length, format, arguments);
    va_end(arguments);
    return path;
}

ssize_t proc_read(const char *path, char *text, size_t capacity)
{
    text[0] = '\0';
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    ssize_t size = read(fd, text, capacity - 1);
    close(fd);
    if (size > 0)
        text[size] = '\0';
    return size;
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

/* The line has our number in each namespace from that of /proc down to our own. */
bool proc_is_ours(void)
{
    char *status = read_whole_file("/proc/self/status", &(size_t){0});
    char *line = status ? strstr(status, "\nNSpid:") : NULL, *end = "\n";
    bool is_ours = line ? strtol(line + strlen("\nNSpid:"), &end, 10) == getpid() && *end == '\n'
                        : status != NULL;
    free(status);
    return is_ours;
}

uint64_t proc_field(const char *text, const char *label, int base)
{
    const char *field = strstr(text, label);
    return field ? strtoull(field + strlen(label), NULL, base) : 0;
}

char *proc_link(const char *path)
{
    char name[PATH_MAX];
    ssize_t size = readlink(path, name, sizeof name);
    return size < 0 ? NULL : copy_bytes(name, size);
}

bool proc_drop_deleted_mark(char *name)
{
    char *mark = strrchr(name, ' ');
    bool is_marked = mark && strcmp(mark, " (deleted)") == 0;
    if (is_marked)
        *mark = '\0';
    return is_marked;
}
