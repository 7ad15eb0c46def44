/* The memory that goes into a core: what the kernel would choose, by the process's
 * coredump_filter. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

#include "common/base/error.h"
#include "tracer/inspect/mappings.h"

#define CORE_PAGE_SIZE ((size_t)getpagesize())

struct segment {
    uint64_t start, end, file_offset;
    uint64_t saved_size;  /* from its start */
    uint32_t permissions; /* PF_R, PF_W and PF_X */
    bool is_anonymous;    /* and private: a page that was never touched is zeros */
    const char *file;     /* that a debugger can read the rest from, or NULL */
};

struct core_memory {
    pid_t tid;
    struct mappings mappings; /* segments point into them */
    size_t count;
    struct segment *segments;
};

/* There are no segments if the process cannot be read. */
struct core_memory core_memory_survey(pid_t tid);
void core_memory_release(struct core_memory *memory);

struct core_output {
    int fd;
    uint64_t offset;
    uint64_t room;    /* bytes that the core limit still allows; holes are free */
    int64_t deadline; /* monotonic */
};

/* These advance the output, and return 0 or -1. */
int core_output_add(struct core_output *output, const void *bytes, size_t size,
                    struct error *error);
/* All the segments' saved bytes. Pages of zeros become holes. */
int core_memory_copy(const struct core_memory *memory, struct core_output *output,
                     struct error *error);
