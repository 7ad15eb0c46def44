/* A library with a call site of its own. */
#include <sys/syscall.h>

long plugin_write(int fd, const void *bytes, long size);

long plugin_write(int fd, const void *bytes, long size)
{
    long result;
    __asm__ volatile(".fill 256, 1, 0x90\n mov %1, %%eax\n syscall"
                     : "=a"(result)
                     : "i"(SYS_write), "D"(fd), "S"(bytes), "d"(size)
                     : "rcx", "r11", "memory");
    return result;
}
