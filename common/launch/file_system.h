/* What follows from the type of a mounted file system. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct file_system_kind {
    bool is_shared;   /* other hosts may mount the same one */
    bool has_handles; /* its file handles tell files apart, and are the same on every host */
    bool is_in_memory;
};

/* `source` is what was mounted. */
struct file_system_kind file_system_kind(const char *type, const char *source);
/* The unit that requests should be aligned to, or 0. This may wait for a server. */
uint64_t file_system_block_size(const char *type, const char *source, const char *point);
