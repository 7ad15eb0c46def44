/* io_uring in its many forms. Each scenario states its events: REQUEST PATH [OP OFFSET BYTES]
 * [ERRNO]. */
#include <liburing.h>
#include <pthread.h>
#include <sys/stat.h>

#include "test/workloads/scenario.h"

static char data[8192];
static struct io_uring ring;
static uint64_t next_tag = 1;

static void start(struct io_uring *which, unsigned entries, unsigned flags)
{
    CHECK(io_uring_queue_init(entries, which, flags) == 0);
}

/* Each gets a tag of its own, unless next_tag is 0. */
#define QUEUE(flag_bits, prepare, ...)                                                             \
    do {                                                                                           \
        struct io_uring_sqe *entry = io_uring_get_sqe(&ring);                                      \
        io_uring_prep_##prepare(entry, __VA_ARGS__);                                               \
        entry->flags |= (flag_bits);                                                               \
        entry->user_data = next_tag ? next_tag++ : 0;                                              \
    } while (0)

/* Returns the last result. */
static int reap(struct io_uring *which, int count)
{
    int result = 0;
    for (struct io_uring_cqe *completion; count-- > 0; io_uring_cqe_seen(which, completion)) {
        CHECK(io_uring_wait_cqe(which, &completion) == 0);
        result = completion->res;
    }
    return result;
}

static int run(int completions, const char *events)
{
    CHECK(io_uring_submit(&ring) > 0);
    if (events)
        expect(events);
    return reap(&ring, completions);
}

static void transfers_on(unsigned flags)
{
    int fd = create_file("a");
    struct iovec whole = {data, sizeof data}, two[] = {{data, 10}, {data, 20}};
    start(&ring, 8, flags);
    CHECK(io_uring_register_buffers(&ring, &whole, 1) == 0);
    for (int round = 0; round < 3; round++) {
        QUEUE(0, write, fd, data, 100, 4096);
        QUEUE(0, writev, fd, two, 2, 0);
        QUEUE(0, write_fixed, fd, data, 7, 50, 0);
        io_uring_prep_nop(io_uring_get_sqe(&ring));
        run(4, "write a write 4096 100\nwritev a write 0 30\nwrite_fixed a write 50 7");
        QUEUE(0, read, fd, data, 500, 4146);
        QUEUE(0, readv, fd, two, 2, 1);
        QUEUE(0, read_fixed, fd, data, 9, 9000, 0);
        QUEUE(0, fsync, fd, 0);
        QUEUE(0, fallocate, fd, 0, 0, 100);
        QUEUE(0, read, fd, NULL, 1, 0);
        run(6, "read a read 4146 50\nreadv a read 1 30\nread_fixed a read 9000 0\nfsync a\n"
               "fallocate a\nread a read 0 0 EFAULT");
    }
    io_uring_queue_exit(&ring);
}

static void transfers(void)
{
    transfers_on(0);
}

static void large_entries(void)
{
    transfers_on(IORING_SETUP_SQE128 | IORING_SETUP_CQE32);
}

static void names(void)
{
    struct statx status;
    start(&ring, 8, 0);
    QUEUE(0, openat, AT_FDCWD, "old", O_RDWR | O_CREAT, 0644);
    int fd = run(1, "openat old");
    EXPECT(write(fd, data, 5), "write old write 0 5");
    EXPECT(write(fd, data, 6), "write old write 5 6");
    QUEUE(IOSQE_IO_LINK, statx, AT_FDCWD, "old", 0, STATX_SIZE, &status);
    QUEUE(IOSQE_IO_LINK, close, fd);
    QUEUE(IOSQE_IO_LINK, renameat, AT_FDCWD, "old", AT_FDCWD, "new", 0);
    QUEUE(IOSQE_IO_LINK, openat, AT_FDCWD, "missing", O_RDONLY, 0);
    QUEUE(0, unlinkat, AT_FDCWD, "new", 0);
    run(5, "statx old\nclose old\nrenameat old\nopenat missing ENOENT\nunlinkat new ECANCELED");
    /* The same descriptor, for another file. */
    QUEUE(0, openat, AT_FDCWD, "other", O_RDWR | O_CREAT, 0644);
    CHECK(run(1, "openat other") == fd);
    EXPECT(write(fd, data, 7), "write other write 0 7");
    QUEUE(0, unlinkat, AT_FDCWD, "other", 0);
    run(1, "unlinkat other");
}

static void slots(void)
{
    int fds[] = {create_file("a"), -1, -1, -1}, b = create_file("b");
    start(&ring, 8, 0);
    CHECK(io_uring_register_files(&ring, fds, 4) == 0 && io_uring_register_ring_fd(&ring) == 1);
    close(fds[0]);
    for (int round = 0; round < 3; round++) {
        QUEUE(IOSQE_FIXED_FILE, write, 0, data, 10, 3);
        run(1, "write a write 3 10");
    }
    CHECK(io_uring_register_files_update(&ring, 0, &b, 1) == 1);
    QUEUE(IOSQE_FIXED_FILE, write, 0, data, 11, 0);
    QUEUE(IOSQE_IO_LINK, openat_direct, AT_FDCWD, "c", O_RDWR | O_CREAT, 0644, 2);
    QUEUE(IOSQE_IO_LINK | IOSQE_FIXED_FILE, write, 2, data, 12, 1);
    QUEUE(0, close_direct, 2);
    run(4, "write b write 0 11\nopenat c\nwrite c write 1 12\nclose c");
    QUEUE(0, openat_direct, AT_FDCWD, "d", O_RDWR | O_CREAT, 0644, 0);
    ring.sq.sqes[(ring.sq.sqe_tail - 1) % 8].file_index = IORING_FILE_INDEX_ALLOC;
    int slot = run(1, "openat d");
    QUEUE(IOSQE_FIXED_FILE, write, slot, data, 13, -1);
    run(1, "write d write 0 13");
}

static void positions(void)
{
    int fd = create_file("a");
    start(&ring, 8, 0);
    QUEUE(0, write, fd, data, 10, -1);
    run(1, "write a write 0 10");
    QUEUE(IOSQE_IO_LINK, write, fd, data, 20, -1);
    QUEUE(0, write, fd, data, 30, -1);
    CHECK(io_uring_submit_and_wait(&ring, 2) == 2);
    EXPECT(reap(&ring, 2), "write a write 10 20\nwrite a write 30 30");
    EXPECT(write(fd, data, 1), "write a write 60 1");
    QUEUE(0, write, fd, data, 2, -1);
    QUEUE(0, write, fd, data, 3, -1);
    run(2, "write a write null 2\nwrite a write null 3");
}

static void same_tags(void)
{
    int fd = create_file("a");
    start(&ring, 8, 0);
    next_tag = 0;
    QUEUE(0, write, fd, data, 10, 0);
    QUEUE(0, write, fd, data, 20, 10);
    run(2, "write a write 0 10\nwrite a write 10 20");
    QUEUE(0, read, fd, data, 25, 0);
    QUEUE(0, read, fd, data, 25, 20);
    run(2, "read a read 0 null\nread a read 20 null");
    QUEUE(IOSQE_IO_LINK, read, fd, data, 25, 0);
    QUEUE(0, read, fd, data, 25, 20);
    run(2, "read a read 0 25\nread a read 20 10");
}

static void silence(void)
{
    const unsigned silent = IOSQE_CQE_SKIP_SUCCESS | IOSQE_IO_LINK;
    int fd = create_file("a");
    start(&ring, 8, 0);
    QUEUE(silent, write, fd, data, 10, 0);
    QUEUE(silent, write, fd, data, 20, 10);
    QUEUE(0, fsync, fd, 0);
    run(1, "write a write 0 10\nwrite a write 10 20\nfsync a");
    QUEUE(silent, read, fd, data, 50, 0);
    QUEUE(0, write, fd, data, 5, 0);
    run(1, "read a read 0 30\nwrite a write 0 0 ECANCELED");
    QUEUE(IOSQE_CQE_SKIP_SUCCESS, write, fd, data, 5, 0);
    run(0, "write a write 0 null");
}

static void write_in_turn(int fd, int size)
{
    for (int round = 0; round < 3; round++) {
        QUEUE(0, write, fd, data, size, round);
        printf("write a write %d %d\n", round, size);
        CHECK(fflush(stdout) == 0 && run(1, NULL) == size);
    }
}

static void *write_from_thread(void *fd)
{
    write_in_turn(*(int *)fd, 2);
    return NULL;
}

static void sharing(void)
{
    int fd = create_file("a");
    struct io_uring rings[6];
    for (int round = 0; round < 12; round++) {
        if (round < 6)
            start(&rings[round], 4, 0);
        io_uring_prep_write(io_uring_get_sqe(&rings[round % 6]), fd, data, 9, round);
        CHECK(io_uring_submit(&rings[round % 6]) == 1 && reap(&rings[round % 6], 1) == 9);
        printf("write a write %d 9\n", round);
    }
    start(&ring, 4, 0);
    write_in_turn(fd, 1);
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, write_from_thread, &fd) && !pthread_join(thread, NULL));
    write_in_turn(fd, 3);
    pid_t child = fork();
    if (child == 0) {
        write_in_turn(fd, 4);
        _exit(0);
    }
    await_success(child);
}

/* Its queue of completions has room for four. */
static void overflow(void)
{
    int fd = create_file("a");
    start(&ring, 2, 0);
    for (int i = 0; i < 20; i++) {
        QUEUE(0, write, fd, data, i + 1, i);
        CHECK(io_uring_submit(&ring) == 1);
        printf("write a write %d %d\n", i, i + 1);
    }
    reap(&ring, 20);
}

/* The last request of each ring ends after its call, and no other call follows. */
static void peeking(void)
{
    int fd = create_file("a");
    for (int round = 0; round < 3; round++) {
        struct io_uring_cqe *completion;
        struct __kernel_timespec pause = {0, 5000000};
        start(&ring, 4, 0);
        write_in_turn(fd, 1);
        QUEUE(IOSQE_IO_LINK, timeout, &pause, 0, IORING_TIMEOUT_ETIME_SUCCESS);
        QUEUE(0, write, fd, data, 77, 0);
        run(0, "write a write 0 77");
        while (io_uring_cq_ready(&ring) < 2 || io_uring_peek_cqe(&ring, &completion) != 0)
            usleep(1000);
        if (round < 2)
            io_uring_queue_exit(&ring);
    }
}

/* The kernel stops at the first that it refuses, and takes the rest next time. */
static void refusal(void)
{
    int fd = create_file("a");
    start(&ring, 8, 0);
    for (int round = 0; round < 3; round++) {
        QUEUE(0, write, fd, data, 1, 0);
        QUEUE(0x80, write, fd, data, 2, 0);
        QUEUE(0, write, fd, data, 3, 0);
        run(2, "write a write 0 1\nwrite a write 0 0 EINVAL");
        run(1, "write a write 0 3");
    }
}

static void polled(void)
{
    int fd = create_file("a");
    start(&ring, 8, IORING_SETUP_SQPOLL);
    for (int i = 0; i < 100; i++) {
        QUEUE(0, write, fd, data, 1, i);
        run(1, NULL);
    }
    io_uring_queue_exit(&ring);
}

static void available(void)
{
    CHECK(io_uring_queue_init(2, &ring, IORING_SETUP_CQE32) == 0);
}

SCENARIOS(SCENARIO(transfers), SCENARIO(large_entries), SCENARIO(names), SCENARIO(slots),
          SCENARIO(positions), SCENARIO(same_tags), SCENARIO(silence), SCENARIO(sharing),
          SCENARIO(overflow), SCENARIO(peeking), SCENARIO(refusal), SCENARIO(polled),
          SCENARIO(available))
