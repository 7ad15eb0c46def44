/* A traced thread's address space, from /proc. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct mapping {
    uint64_t start, end, file_offset;
    bool is_file_code;        /* a file's private, executable, unwritable pages */
    uint64_t free_page_below; /* the nearest one that is free, or 0 */
    char path[PATH_MAX];
};

/* The mapping that holds `address`. */
bool mapping_find(pid_t tid, uint64_t address, struct mapping *mapping);
/* What its file has at `address`. */
bool mapping_read_file(pid_t tid, const struct mapping *mapping, uint64_t address, void *bytes,
                       size_t size);
/* Writes where the thread itself may not, as a debugger does. */
bool mapping_write_code(pid_t tid, uint64_t address, const void *bytes, size_t size);
