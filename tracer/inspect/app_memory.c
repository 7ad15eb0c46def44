#include "tracer/inspect/app_memory.h"

#include <limits.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/format/record.h"

enum {
    /* Divides a page, so that no piece runs into an unmapped one; most paths need only one. */
    STRING_PIECE = 256
};

bool app_memory_read(pid_t tid, uint64_t address, void *bytes, size_t size)
{
    struct iovec local = {bytes, size};
    struct iovec remote = {(void *)address, size};
    return process_vm_readv(tid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

bool app_memory_write(pid_t tid, uint64_t address, const void *bytes, size_t size)
{
    struct iovec local = {(void *)bytes, size};
    struct iovec remote = {(void *)address, size};
    return process_vm_writev(tid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

struct text app_memory_copy(pid_t tid, uint64_t address, size_t size)
{
    char *copy = allocate(size);
    if (app_memory_read(tid, address, copy, size))
        return (struct text){copy, size};
    free(copy);
    return (struct text){0};
}

struct text app_memory_copy_string(pid_t tid, uint64_t address)
{
    char string[PATH_MAX + STRING_PIECE];
    size_t size = 0;
    for (bool ended = false; !ended && size < PATH_MAX;) {
        size_t piece = STRING_PIECE - (address + size) % STRING_PIECE;
        if (!app_memory_read(tid, address + size, string + size, piece))
            return (struct text){0};
        size_t length = strnlen(string + size, piece);
        ended = length < piece;
        size += length;
    }
    if (size > PATH_MAX)
        size = PATH_MAX;
    return (struct text){copy_bytes(string, size), size};
}

bool app_memory_read_iovec(pid_t tid, uint64_t address, uint64_t count,
                           struct iovec vector[IOVEC_MAX])
{
    return count <= IOVEC_MAX && app_memory_read(tid, address, vector, count * sizeof *vector);
}

int64_t app_memory_sum_iovec(pid_t tid, uint64_t address, uint64_t count)
{
    struct iovec vector[IOVEC_MAX];
    if (!app_memory_read_iovec(tid, address, count, vector))
        return UNKNOWN;
    uint64_t sum = 0;
    for (uint64_t i = 0; i < count; i++)
        sum += vector[i].iov_len;
    return (int64_t)sum;
}
