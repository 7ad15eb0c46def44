/* Writes an ELF core of a process that lives on. */
#pragma once

#include "common/base/error.h"
#include "tracer/arch/registers.h"

struct core_thread {
    pid_t tid; /* it is stopped */
    struct registers registers;
};

struct core_request {
    pid_t pid;
    int signal; /* that it is dying of, or 0 */
    size_t thread_count;
    struct core_thread *threads; /* a debugger shows the first */
    uint64_t size_limit;
    int64_t deadline;
};

/* Leaves a whole file or none. Returns 0 or -1. */
int core_file_write(const char *path, const struct core_request *request, struct error *error);
