/* A thread's address space, from /proc. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct region {
    uint64_t start, end, file_offset;
    bool is_readable, is_writable, is_code, is_shared, has_inode;
    char *path;        /* empty if anonymous */
    const char *facts; /* from smaps: the lines that follow the region's own; otherwise "" */
};

struct mappings {
    char *text; /* regions point into it */
    size_t count;
    struct region *regions; /* in rising order */
};

/* `file` is "maps" or "smaps". There are no regions if it cannot be read. */
struct mappings mappings_read(pid_t tid, const char *file);
void mappings_release(struct mappings *mappings);
/* NULL if the address is not mapped. */
const struct region *mappings_find(const struct mappings *mappings, uint64_t address);
/* The nearest free page below the region, or 0. */
uint64_t mappings_free_page_below(const struct mappings *mappings, const struct region *region);
/* The same above it, unless a heap may grow there. */
uint64_t mappings_free_page_above(const struct mappings *mappings, const struct region *region);

/* What the region's file has at `address`. */
bool mapping_read_file(pid_t tid, const struct region *region, uint64_t address, void *bytes,
                       size_t size);
/* Writes where the thread itself may not, as a debugger does. */
bool mapping_write_code(pid_t tid, uint64_t address, const void *bytes, size_t size);
/* A descriptor for several such writes, or -1. */
int mapping_open_memory(pid_t tid);
