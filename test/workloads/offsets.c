/* Transfers whose offsets only a model of open files can give. */
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "test/workloads/scenario.h"

static char data[4096];

static int create(const char *name)
{
    printf("openat %s\n", name);
    return create_file(name);
}

static void seeks(void)
{
    int fd = create("a");
    EXPECT(write(fd, data, 100), "write a write 0 100");
    EXPECT(write(fd, data, 50), "write a write 100 50");
    EXPECT(pwrite(fd, data, 10, 1000), "pwrite64 a write 1000 10");
    EXPECT(write(fd, data, 0), "write a write 150 0");
    EXPECT(lseek(fd, -20, SEEK_END), "lseek a");
    EXPECT(read(fd, data, 100), "read a read 990 20");
    EXPECT(read(fd, data, 100), "read a read 1010 0");
    EXPECT(lseek(fd, -5000, SEEK_CUR), "lseek a EINVAL");
    EXPECT(pread(fd, data, 7, 3), "pread64 a read 3 7");
    EXPECT(write(fd, data, 1), "write a write 1010 1");
    EXPECT(lseek(fd, INT64_C(5) << 30, SEEK_SET), "lseek a");
    EXPECT(write(fd, data, 8), "write a write 5368709120 8");
    EXPECT(pread(fd, data, 8, (INT64_C(5) << 30) + 4), "pread64 a read 5368709124 4");
    EXPECT(ftruncate(fd, 0), "ftruncate a");
    EXPECT(close(fd), "close a");
}

static void duplicates(void)
{
    int a = create("a");
    int b = create("b");
    int copy = dup(a);
    expect("dup a");
    EXPECT(write(a, data, 10), "write a write 0 10");
    EXPECT(write(copy, data, 10), "write a write 10 10");
#ifdef SYS_dup2
    EXPECT(dup2(a, a), "dup2 a");
#endif
    EXPECT(dup3(a, a, 0), "dup3 a EINVAL");
    EXPECT(dup2(b, copy), "dup2 b");
    EXPECT(write(copy, data, 3), "write b write 0 3");
    EXPECT(fcntl(a, F_DUPFD, 100), "fcntl a");
    EXPECT(close(a), "close a");
    EXPECT(write(100, data, 5), "write a write 20 5");
    EXPECT(a = open("a", O_RDONLY), "openat a");
    EXPECT(read(a, data, 4), "read a read 0 4");
    EXPECT(write(100, data, 5), "write a write 25 5");
}

static void appends(void)
{
    int plain = create("log");
    int appender = open("log", O_WRONLY | O_APPEND);
    expect("openat log");
    EXPECT(write(plain, data, 100), "write log write 0 100");
    EXPECT(write(appender, data, 10), "write log write 100 10");
    EXPECT(pwrite(plain, data, 1, 499), "pwrite64 log write 499 1");
    EXPECT(write(appender, data, 10), "write log write 500 10");
    EXPECT(pwrite(appender, data, 10, 0), "pwrite64 log write null 10");
    EXPECT(fcntl(plain, F_SETFL, O_APPEND), "fcntl log");
    EXPECT(write(plain, data, 5), "write log write 520 5");
    EXPECT(fcntl(appender, F_SETFL, 0), "fcntl log");
    EXPECT(write(appender, data, 1), "write log write 510 1");
    EXPECT(pwritev2(appender, &(struct iovec){data, 2}, 1, -1, RWF_APPEND),
           "pwritev2 log write 525 2");
    EXPECT(write(appender, data, 1), "write log write 527 1");
}

static void forks(void)
{
    int fd = create("shared");
    EXPECT(write(fd, data, 10), "write shared write 0 10");
    pid_t child = fork();
    if (child == 0) {
        EXPECT(write(fd, data, 20), "write shared write 10 20");
        EXPECT(close(fd), "close shared");
        EXPECT(write(create("own"), data, 1), "write own write 0 1");
        _exit(0);
    }
    await_success(child);
    EXPECT(write(fd, data, 5), "write shared write 30 5");
}

static void execs(void)
{
    CHECK(create("kept") == 3 && create("dropped") == 4);
    EXPECT(write(3, data, 10), "write kept write 0 10");
    EXPECT(fcntl(4, F_SETFD, FD_CLOEXEC), "fcntl dropped");
    execl("/proc/self/exe", "offsets", "after_exec", NULL);
}

static void after_exec(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0 && ends[0] == 4 && write(ends[1], data, 1) == 1 && read(4, data, 1) == 1);
    EXPECT(write(3, data, 10), "write kept write 10 10");
}

/* The test has opened "given" as descriptor 7 and written 5 bytes. */
static void inherited(void)
{
    EXPECT(write(7, data, 10), "write given write 5 10");
    EXPECT(write(7, data, 10), "write given write 15 10");
}

static void vectors(void)
{
    int fd = create("v");
    struct iovec three[] = {{data, 10}, {data, 0}, {data, 30}};
    EXPECT(writev(fd, three, 3), "writev v write 0 40");
    EXPECT(pwritev(fd, three, 3, 100), "pwritev v write 100 40");
    EXPECT(readv(fd, three, 1), "readv v read 40 10");
    EXPECT(preadv(fd, three, 3, 120), "preadv v read 120 20");
    EXPECT(preadv2(fd, three, 3, -1, 0), "preadv2 v read 50 40");
    EXPECT(pwritev2(fd, three, 1, 7, 0), "pwritev2 v write 7 10");
    EXPECT(write(fd, data, 1), "write v write 90 1");
}

static void copies(void)
{
    int from = create("from");
    int to = create("to");
    EXPECT(pwrite(from, data, 1000, 0), "pwrite64 from write 0 1000");
    EXPECT(copy_file_range(from, NULL, to, NULL, 100, 0),
           "copy_file_range from read 0 100\ncopy_file_range to write 0 100");
    EXPECT(copy_file_range(from, &(off_t){950}, to, &(off_t){5000}, 100, 0),
           "copy_file_range from read 950 50\ncopy_file_range to write 5000 50");
    EXPECT(sendfile(to, from, NULL, 10), "sendfile from read 100 10\nsendfile to write 100 10");
    EXPECT(sendfile(to, from, &(off_t){7}, 10),
           "sendfile from read 7 10\nsendfile to write 110 10");
    int ends[2];
    CHECK(pipe(ends) == 0);
    EXPECT(splice(from, NULL, ends[1], NULL, 30, 0), "splice from read 110 30");
    EXPECT(splice(ends[0], NULL, to, NULL, 30, 0), "splice to write 120 30");
    EXPECT(read(from, data, 1), "read from read 140 1");
}

static void streams(void)
{
    EXPECT(mkfifo("fifo", 0600), "mknodat fifo");
    EXPECT(symlink("/dev/zero", "zero"), "symlink zero");
    int fifo = open("fifo", O_RDWR | O_NONBLOCK);
    int zero = open("zero", O_RDONLY);
    expect("openat fifo\nopenat zero");
    EXPECT(read(fifo, data, 5), "read fifo read null 0 EAGAIN");
    for (int i = 0; i < 2; i++) {
        EXPECT(write(fifo, data, 5), "write fifo write null 5");
        EXPECT(read(zero, data, 5), "read zero read null 5");
    }
}

/* A descriptor's number is used again for something that was never opened by name. */
static void reuse(void)
{
    int fd = create("first");
    EXPECT(write(fd, data, 1), "write first write 0 1");
    EXPECT(close(fd), "close first");
    int pair[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0 && pair[0] == fd);
    CHECK(write(pair[0], data, 1) == 1);

    int sent = create("sent");
    EXPECT(write(sent, data, 9), "write sent write 0 9");
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof sent)] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){data, 2},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    *CMSG_FIRSTHDR(&message) = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof sent), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(CMSG_FIRSTHDR(&message)), &sent, sizeof sent);
    CHECK(sendmsg(pair[1], &message, 0) == 2 && recvmsg(pair[0], &message, 0) == 2);
    EXPECT(write(sent + 1, data, 1), "write sent write 9 1");
    EXPECT(write(sent, data, 1), "write sent write 10 1");

    int second = create("second");
    EXPECT(write(second, data, 4), "write second write 0 4");
    CHECK(CMSG_FIRSTHDR(&message));
    memcpy(CMSG_DATA(CMSG_FIRSTHDR(&message)), &second, sizeof second);
    struct mmsghdr batch[] = {{.msg_hdr = {.msg_iov = message.msg_iov, .msg_iovlen = 1}},
                              {.msg_hdr = message}};
    CHECK(sendmmsg(pair[1], batch, 2, 0) == 2 && recv(pair[0], data, 2, 0) == 2 &&
          recvmsg(pair[0], &message, 0) == 2);
    EXPECT(write(second + 1, data, 1), "write second write 4 1");
    EXPECT(write(second, data, 1), "write second write 5 1");

    CHECK(syscall(SYS_close_range, 3, ~0U, 0) == 0 && pipe(pair) == 0);
    CHECK(dup(pair[1]) == sent && write(sent, data, 1) == 1);
}

static void closes_everything(void)
{
    EXPECT(write(create("before"), data, 1), "write before write 0 1");
    for (int fd = 3; fd < 3000; fd++)
        close(fd);
    expect("close before");
    EXPECT(write(create("after"), data, 2), "write after write 0 2");
}

static void expect_transfer(const char *call_path_op, off_t offset, ssize_t bytes)
{
    printf("%s %jd %zd\n", call_path_op, (intmax_t)offset, bytes);
}

/* Like calls are stored as runs. Each loop here breaks its run in another way. */
static void repeats(void)
{
    int fd = create("a");
    int other = create("b");
    for (off_t offset = 0; offset < 30000; offset += 100)
        expect_transfer("pwrite64 a write", offset, pwrite(fd, data, 10, offset));
    for (off_t offset = 9000; offset > 0; offset -= 90)
        expect_transfer("pwrite64 a write", offset, pwrite(fd, data, 10, offset));
    for (off_t i = 0; i < 100; i++)
        expect_transfer("pread64 a read", i * i, pread(fd, data, 10, i * i));
    for (off_t i = 0; i < 100; i++)
        expect_transfer("pread64 a read", i / 30, pread(fd, data, 10 + i / 7, i / 30));
    for (off_t i = 0, offset = 0; i < 310; i++) {
        ssize_t bytes = read(fd, data, 100);
        expect_transfer("read a read", offset, bytes);
        offset += bytes;
    }
    for (off_t i = 0; i < 100; i++) {
        expect_transfer("write b write", 3 * i, write(other, data, 3));
        if (i % 9 == 0)
            expect_transfer("pwrite64 a write", 0, pwrite(fd, data, 3, 0));
    }
}

SCENARIOS(SCENARIO(repeats), SCENARIO(seeks), SCENARIO(duplicates), SCENARIO(appends),
          SCENARIO(forks), SCENARIO(execs), SCENARIO(after_exec), SCENARIO(inherited),
          SCENARIO(vectors), SCENARIO(copies), SCENARIO(streams), SCENARIO(reuse),
          SCENARIO(closes_everything))
