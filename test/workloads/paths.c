/* Calls that name files, rightly and wrongly. */
#include <pthread.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "test/workloads/scenario.h"

static struct stat status;

static void directories(void)
{
    EXPECT(mkdir("d", 0755), "mkdir d");
    EXPECT(mkdir("./d//e/", 0755), "mkdir d/e");
    EXPECT(chdir("d/e"), "chdir d/e");
    EXPECT(creat("../f", 0644), "creat d/f");
    EXPECT(chdir("missing"), "chdir d/e/missing ENOENT");
    int parent = open("..", O_RDONLY | O_DIRECTORY);
    expect("openat d");
    EXPECT(fstatat(parent, "e/../f", &status, 0), "newfstatat d/f");
    EXPECT(fstatat(parent, "", &status, AT_EMPTY_PATH), "newfstatat d");
    EXPECT(symlinkat("f", parent, "link"), "symlinkat d/link");
    EXPECT(write(openat(parent, "link", O_WRONLY), "x", 1),
           "openat d/link\nwrite d/link write 0 1");
    EXPECT(fchdir(parent), "fchdir d");
    EXPECT(rename("f", "g"), "rename d/f");
    EXPECT(unlinkat(parent, "e", AT_REMOVEDIR), "unlinkat d/e");
    EXPECT(access("a name with \"quotes\"", F_OK), "access d/a name with \"quotes\" ENOENT");
}

static void *change_shared_directory(void *unused)
{
    EXPECT(chdir("d"), "chdir d");
    CHECK(unshare(CLONE_FS) == 0);
    EXPECT(chdir("e"), "chdir d/e");
    EXPECT(access("x", F_OK), "access d/e/x ENOENT");
    return unused;
}

static void shared_directory(void)
{
    EXPECT(mkdir("d", 0755), "mkdir d");
    EXPECT(mkdir("d/e", 0755), "mkdir d/e");
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, change_shared_directory, NULL) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    pid_t child = fork();
    if (child == 0) {
        EXPECT(chdir("e"), "chdir d/e");
        _exit(0);
    }
    await_success(child);
    EXPECT(access("x", F_OK), "access d/x ENOENT");
}

static void metadata(void)
{
    int fd = create_file("m");
    expect("openat m");
    struct flock lock = {.l_type = F_WRLCK, .l_start = 10, .l_len = 20};
    struct statx extended;
    EXPECT(fallocate(fd, 0, 0, 8192), "fallocate m");
    EXPECT(fcntl(fd, F_SETLKW, &lock), "fcntl m");
    EXPECT(flock(fd, LOCK_EX), "flock m");
    EXPECT(fsync(fd), "fsync m");
    EXPECT(fchmod(fd, 0600), "fchmod m");
    EXPECT(futimens(fd, NULL), "utimensat m");
    EXPECT(stat("m", &status), "newfstatat m");
    EXPECT(statx(AT_FDCWD, "m", 0, STATX_SIZE, &extended), "statx m");
    EXPECT(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, fd, 4096), "mmap m");
    CHECK(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, fd, 0) != MAP_FAILED);
    EXPECT(truncate("m", 1), "truncate m");
}

static void bad_pointers(void)
{
    int fd = create_file("b");
    expect("openat b");
    char *page = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *bad = page + 4096;
    CHECK(mprotect(bad, 4096, PROT_NONE) == 0);
    /* With the signal blocked, a fault in the recorder could not be hidden. */
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    for (int i = 0; i < 3; i++) {
        memset(page, 'x', 4096);
        CHECK(access(bad, F_OK) == -1 && errno == EFAULT);
        CHECK(access(bad - 3, F_OK) == -1 && errno == EFAULT);
        CHECK(access(bad, ~0) == -1 && errno == EINVAL);
        const struct timespec unchanged[] = {{0, UTIME_OMIT}, {0, UTIME_OMIT}};
        CHECK(syscall(SYS_utimensat, AT_FDCWD, bad, unchanged, 0) == 0);
        CHECK(access(page, F_OK) == -1 && errno == ENAMETOOLONG);
        printf("access %.4096s ENAMETOOLONG\n", page);
        CHECK(syscall(SYS_openat, AT_FDCWD, NULL, 0) == -1 && errno == EFAULT);
        memcpy(bad - 2, "b", 2);
        EXPECT(access(bad - 2, F_OK), "access b");
        EXPECT(stat("b", (struct stat *)bad), "newfstatat b EFAULT");
        EXPECT(rename("b", bad), "rename b EFAULT");
        EXPECT(write(fd, bad, 10), "write b write 0 0 EFAULT");
        EXPECT(writev(fd, (struct iovec *)bad, 2), "writev b write 0 0 EFAULT");
        EXPECT(writev(fd, (struct iovec *)page, 5000), "writev b write 0 0 EINVAL");
        EXPECT(fcntl(fd, F_SETLK, bad), "fcntl b EFAULT");
        CHECK(writev(999, (struct iovec *)bad, 2) == -1 && errno == EBADF);
    }
    sigprocmask(SIG_BLOCK, NULL, &signals);
    CHECK(sigismember(&signals, SIGSEGV));
}

/* One site for every call, those that must always stop among them. */
static void shared_site(void)
{
    for (int i = 0; i < 3; i++) {
        long fd = syscall(SYS_openat, AT_FDCWD, "s", O_WRONLY | O_CREAT, 0644);
        expect("openat s");
        EXPECT(syscall(SYS_write, fd, "abc", 3), "write s write 0 3");
        long child = syscall(SYS_clone, SIGCHLD | CLONE_UNTRACED, 0, 0, 0, 0);
        if (child == 0) {
            EXPECT(syscall(SYS_write, fd, "de", 2), "write s write 3 2");
            syscall(SYS_exit_group, 0);
        }
        await_success((pid_t)child);
        CHECK(syscall(9999) == -1 && errno == ENOSYS && syscall(-1) == -1 && errno == ENOSYS);
        EXPECT(syscall(SYS_close, fd), "close s");
    }
}

static void opens_directory_by_openat2(void)
{
    CHECK(mkdir("d", 0700) == 0);
    const uint64_t how[3] = {O_RDONLY | O_DIRECTORY};
    CHECK(syscall(SYS_openat2, AT_FDCWD, "d", how, sizeof how) >= 0);
    CHECK(write(create_file("f"), "x", 1) == 1);
}

SCENARIOS(SCENARIO(opens_directory_by_openat2), SCENARIO(directories), SCENARIO(shared_directory),
          SCENARIO(metadata), SCENARIO(bad_pointers), SCENARIO(shared_site))
