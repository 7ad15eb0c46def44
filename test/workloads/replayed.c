/* Jobs to replay. A replay of each must make the same transfers, and leave the same files. */
#include <dirent.h>
#include <linux/aio_abi.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "test/workloads/scenario.h"

enum {
    BLOCK = 4096,
    WORKERS = 4,
    DEPTH = 8,
};

static char bytes[16 * BLOCK];

static void put(int fd, size_t size)
{
    CHECK(write(fd, bytes, size) == (ssize_t)size);
}

static void make(const char *name, size_t size)
{
    int fd = create_file(name);
    put(fd, size);
    close(fd);
}

static size_t read_to_end(const char *name)
{
    int fd = open(name, O_RDONLY);
    CHECK(fd >= 0);
    size_t total = 0;
    for (ssize_t size; (size = read(fd, bytes, BLOCK)) > 0;)
        total += size;
    close(fd);
    return total;
}

static void details(void)
{
    int fd = create_file("file");
    CHECK(pwrite(fd, bytes, 10, 0) == 10 && pread(fd, bytes, BLOCK, 0) == 10);
    CHECK(readv(fd, (struct iovec[]){{bytes, 10}, {bytes, 20}}, 2) == 10);
    CHECK(fallocate(fd, 0, 100, 200) == 0 && ftruncate(fd, 8192) == 0);
    CHECK(mmap(NULL, 1000, PROT_READ, MAP_SHARED, fd, BLOCK) != MAP_FAILED);
    CHECK(fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0);
    CHECK(truncate("file", 5) == 0);
}

static void offsets(void)
{
    int fd = open("synced", O_RDWR | O_CREAT | O_EXCL | O_DSYNC, 0600), copy = dup(fd);
    put(fd, 100);
    put(copy, 50);
    CHECK(lseek(fd, 1000, SEEK_CUR) == 1150 && close(fd) == 0);
    put(copy, 7);
    CHECK(pread(copy, bytes, BLOCK, 1100) == 57 && ftruncate(copy, 500) == 0 && fsync(copy) == 0);
    int log = open("log", O_WRONLY | O_CREAT | O_APPEND, 0644);
    put(log, 11);
    CHECK(lseek(copy, 0, SEEK_SET) == 0 && fdatasync(log) == 0);
    CHECK(copy_file_range(copy, NULL, create_file("copy"), NULL, 300, 0) == 300);
    put(log, 13);
    CHECK(read_to_end("log") == 24);
}

static void names(void)
{
    CHECK(mkdir("work", 0755) == 0 && mkdir("work", 0700) < 0 && access("work/none", F_OK) < 0);
    for (size_t step = 1; step <= 3; step++) {
        make("work/ck.tmp", step * 1000);
        CHECK(rename("work/ck.tmp", "work/ck") == 0);
    }
    CHECK(link("work/ck", "work/kept") == 0 && unlink("work/ck") == 0);
    CHECK(rename("work", "done") == 0 && read_to_end("done/kept") == 3000);
    CHECK(mkdir("gone", 0755) == 0 && rmdir("gone") == 0 && chmod("done/kept", 0400) == 0);
    DIR *directory = opendir("done");
    CHECK(directory && readdir(directory) && closedir(directory) == 0);
}

/* The test makes old/input, old/log, old/moved and old/seen. */
static void inputs(void)
{
    struct stat status;
    CHECK(read_to_end("old/input") == 300000 && stat("old/seen", &status) == 0);
    put(open("old/log", O_WRONLY | O_CREAT | O_APPEND, 0644), 10);
    CHECK(rename("old", "new") == 0 && read_to_end("new/moved") == 5000);
}

static int shared_fd;

static void *write_share(void *number)
{
    for (uintptr_t i = 0; i < 50; i++)
        CHECK(pwrite(shared_fd, bytes, 100, (i * WORKERS + (uintptr_t)number) * 100) == 100);
    return NULL;
}

static void family(void)
{
    shared_fd = create_file("shared");
    pthread_t threads[WORKERS];
    for (uintptr_t i = 0; i < WORKERS; i++)
        CHECK(pthread_create(&threads[i], NULL, write_share, (void *)i) == 0);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
    CHECK(close(shared_fd) == 0 && read_to_end("shared") == 20000);
    int inherited = create_file("inherited");
    for (size_t i = 1; i <= 100; i++) {
        pid_t child = fork();
        if (!child) {
            put(inherited, i);
            _exit(0);
        }
        await_success(child);
    }
    CHECK(read_to_end("inherited") == 5050);
}

/* Each turn reads all that the others have written so far, so any other order reads other sizes. */
static void locks(void)
{
    make("ledger", 1);
    pid_t children[WORKERS];
    for (int i = 0; i < WORKERS; i++) {
        if ((children[i] = fork()))
            continue;
        int fd = open("ledger", O_RDWR);
        for (int turn = 0; turn < 25; turn++) {
            CHECK(fcntl(fd, F_SETLKW, &(struct flock){.l_type = F_WRLCK}) == 0);
            CHECK(pwrite(fd, bytes, 10, pread(fd, bytes, BLOCK, 0)) == 10);
            CHECK(fcntl(fd, F_SETLK, &(struct flock){.l_type = F_UNLCK}) == 0);
            usleep(100);
        }
        CHECK(flock(fd, LOCK_EX) == 0); /* to the end */
        _exit(0);
    }
    for (int i = 0; i < WORKERS; i++)
        await_success(children[i]);
}

static void requests(void)
{
    aio_context_t context = 0;
    int fd = create_file("queued");
    CHECK(syscall(SYS_io_setup, DEPTH, &context) == 0);
    struct iocb blocks[DEPTH], *batch[DEPTH];
    struct io_event events[DEPTH];
    for (int round = 0; round < 4; round++) {
        for (int i = 0; i < DEPTH; i++)
            *(batch[i] = &blocks[i]) =
                (struct iocb){.aio_lio_opcode = round < 2 ? IOCB_CMD_PWRITE : IOCB_CMD_PREAD,
                              .aio_fildes = fd,
                              .aio_buf = (uintptr_t)bytes,
                              .aio_nbytes = BLOCK,
                              .aio_offset = (round % 2 * DEPTH + i) * BLOCK};
        CHECK(syscall(SYS_io_submit, context, (long)DEPTH, batch) == DEPTH);
        CHECK(syscall(SYS_io_getevents, context, (long)DEPTH, (long)DEPTH, events, NULL) == DEPTH);
    }
}

static void unnamed(void)
{
    int fd = open(".", O_RDWR | O_TMPFILE, 0600);
    put(fd, 123);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    CHECK(linkat(AT_FDCWD, path, AT_FDCWD, "named", AT_SYMLINK_FOLLOW) == 0);
    for (int i = 0; i < 5; i++) {
        put(fd = open(".", O_RDWR | O_TMPFILE, 0600), 1000);
        close(fd);
    }
}

static void lock_ranges(void)
{
    int fd = create_file("f");
    put(fd, 100);
    CHECK(fcntl(fd, F_SETLK, &(struct flock){F_WRLCK, SEEK_END, -10, 4, 0}) == 0);
    CHECK(fcntl(fd, F_SETLK, &(struct flock){F_RDLCK, SEEK_CUR, -20, -5, 0}) == 0);
    for (int i = 0; i < 50; i++)
        CHECK(fcntl(fd, F_GETLK, &(struct flock){F_WRLCK, SEEK_SET, 1, 2, 0}) == 0);
}

static void long_pause(void)
{
    make("first", 1);
    sleep(1);
    make("second", 2 * BLOCK);
}

SCENARIOS(SCENARIO(details), SCENARIO(offsets), SCENARIO(names), SCENARIO(inputs), SCENARIO(family),
          SCENARIO(locks), SCENARIO(requests), SCENARIO(unnamed), SCENARIO(lock_ranges),
          SCENARIO(long_pause))
