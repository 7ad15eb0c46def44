/* A traced thread's memory. Addresses come from the app and may be bad. */
#pragma once

#include <stdint.h>
#include <sys/types.h>
#include <sys/uio.h>

#include "common/base/text.h"

enum {
    IOVEC_MAX = 1024
};

/* All or nothing. Writing needs a writable page. */
bool app_memory_read(pid_t tid, uint64_t address, void *bytes, size_t size);
bool app_memory_write(pid_t tid, uint64_t address, const void *bytes, size_t size);

/* These return a copy for the caller to free, or an absent text. A string is cut at PATH_MAX. */
struct text app_memory_copy(pid_t tid, uint64_t address, size_t size);
struct text app_memory_copy_string(pid_t tid, uint64_t address);

/* Returns false if the array cannot be read or is longer than the kernel accepts. */
bool app_memory_read_iovec(pid_t tid, uint64_t address, uint64_t count,
                           struct iovec vector[IOVEC_MAX]);
/* The sum of the lengths, or UNKNOWN. */
int64_t app_memory_sum_iovec(pid_t tid, uint64_t address, uint64_t count);
