/* I/O that does not end with its call, or that no call shows. */
#include <linux/aio_abi.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "test/workloads/scenario.h"

static char data[4096];

static struct iocb request(int fd, int opcode, void *buffer, size_t size, off_t offset)
{
    return (struct iocb){.aio_fildes = fd,
                         .aio_lio_opcode = opcode,
                         .aio_buf = (uintptr_t)buffer,
                         .aio_nbytes = size,
                         .aio_offset = offset};
}

static void aio(void)
{
    int a = create_file("a");
    int b = create_file("b");
    expect("openat a\nopenat b");
    aio_context_t context = 0;
    struct io_event events[4];
    CHECK(syscall(SYS_io_setup, 8, &context) == 0);
    struct iovec two[] = {{data, 10}, {data, 20}};
    struct iocb blocks[] = {
        request(a, IOCB_CMD_PWRITE, data, 100, 4096), request(b, IOCB_CMD_PWRITEV, two, 2, 0),
        request(a, IOCB_CMD_PREAD, data, 500, 4146), request(b, IOCB_CMD_PREAD, data, 1, -5)};
    struct iocb *list[] = {&blocks[0], &blocks[1], &blocks[2], &blocks[3]};
    CHECK(syscall(SYS_io_submit, context, 2, list) == 2);
    expect("io_submit a write 4096 100\nio_submit b write 0 30");
    EXPECT(fsync(a), "fsync a");
    CHECK(syscall(SYS_io_getevents, context, 2, 4, events, NULL) == 2);

    /* The second is refused, and the first completes long after its call. */
    CHECK(syscall(SYS_io_submit, context, 2, list + 2) == 1);
    expect("io_submit a read 4146 50");
    usleep(600000);
    CHECK(syscall(SYS_io_getevents, context, 1, 4, events, NULL) == 1);
    EXPECT(syscall(SYS_io_submit, context, 1, list + 3), "io_submit b read null 0 EINVAL");
    EXPECT(syscall(SYS_io_submit, context, 1, list), "io_submit a write 4096 null");
}

static void mapped(void)
{
    int fd = create_file("mapped.dat");
    CHECK(ftruncate(fd, 5) == 0);
    char *bytes = mmap(NULL, 5, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    CHECK(bytes != MAP_FAILED);
    memset(bytes, 'm', 5);
}

static void debugger(void)
{
    CHECK(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == -1 && errno == EPERM);
}

SCENARIOS(SCENARIO(aio), SCENARIO(mapped), SCENARIO(debugger))
