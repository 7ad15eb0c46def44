/* A library with a call site of its own. */
#include "test/workloads/arch/this_cpu.h"

long plugin_write(int fd, const void *bytes, long size);

long plugin_write(int fd, const void *bytes, long size)
{
    return write_from_here(fd, bytes, size);
}
