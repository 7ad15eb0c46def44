/* Good and bad habits of I/O, for the report to name. Ranks come from the launcher's variables and
 * never meet, so that a job starts quickly. */
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "test/workloads/scenario.h"

enum {
    KIB = 1 << 10,
    MIB = 1 << 20,
};

static char data[MIB];

static off_t variable(const char *name, off_t otherwise)
{
    const char *value = getenv(name);
    return value ? atoi(value) : otherwise;
}

#define RANK variable("PMI_RANK", 0)
#define RANKS variable("PMI_SIZE", 1)

static int open_shared(void)
{
    int fd = open("shared", O_RDWR | O_CREAT, 0644);
    CHECK(fd >= 0);
    return fd;
}

static int open_own(const char *stem, off_t number)
{
    char name[64];
    snprintf(name, sizeof name, "%s.%d", stem, (int)number);
    return create_file(name);
}

static void write_blocks(int fd, int count, off_t size, off_t first, off_t period)
{
    for (int i = 0; i < count; i++)
        CHECK(pwrite(fd, data, size, first + i * period) == size);
}

static void idle(void)
{
}

static void own_files(void)
{
    write_blocks(open_own("out", RANK), 4, MIB, 0, MIB);
}

static void segmented(void)
{
    write_blocks(open_shared(), 4, MIB, RANK * 4 * MIB, MIB);
}

static void strided(void)
{
    write_blocks(open_shared(), 4, MIB, RANK * MIB, RANKS * MIB);
}

static void shuffled(void)
{
    int fd = open_shared();
    unsigned seed = 1;
    static off_t order[1024];
    for (int i = 0; i < 1024; i++) {
        int other = rand_r(&seed) % (i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (int i = 0; i < 1024; i++)
        write_blocks(fd, 1, 4 * KIB, (order[i] * RANKS + RANK) * 4 * KIB, 0);
}

static void odd_records(void)
{
    write_blocks(open_shared(), 300, 1001, RANK * 1001, RANKS * 1001);
}

static void shared_header(void)
{
    write_blocks(open_shared(), 1, 512, 0, 0);
    write_blocks(open_shared(), 1, MIB, (RANK + 1) * MIB, 0);
}

static void reads_again(void)
{
    int fd = open_own("out", RANK);
    write_blocks(fd, 1, MIB, 0, 0);
    for (int i = 0; i < 3; i++)
        CHECK(pread(fd, data, MIB, 0) == MIB);
}

static void patches_and_reads_again(void)
{
    int fd = open_own("out", RANK);
    write_blocks(fd, 1, MIB, 0, 0);
    for (int i = 0; i < 4; i++)
        CHECK(pread(fd, data, MIB, 0) == MIB && pwrite(fd, data, 1, 0) == 1);
}

static void odd_records_of_its_own(void)
{
    write_blocks(open_own("out", RANK), 300, 1001, 0, 1001);
}

static void one_write_each(void)
{
    for (int i = 0; i < 300; i++) {
        int fd = open_own("part", i * RANKS + RANK);
        write_blocks(fd, 1, 100, 0, 0);
        close(fd);
    }
}

static void chatters(void)
{
    CHECK(dup2(open_own("log", RANK), STDOUT_FILENO) == STDOUT_FILENO);
    for (int i = 0; i < 300; i++)
        expect("a line");
}

static void exceeds_limit(void)
{
    int fd = open_own("out", RANK);
    handle_signal(SIGXFSZ, SIG_IGN, 0);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){2L * MIB, 2L * MIB}) == 0);
    for (int i = 0; i < 10; i++)
        CHECK(write(fd, data, MIB) == (i < 2 ? MIB : -1));
}

static void works_alone(void)
{
    if (RANK == 0)
        write_blocks(open_shared(), 24, MIB, 0, MIB);
}

static void searches_for_modules(void)
{
    for (int i = 0; i < 2500; i++)
        CHECK(access("/usr/lib/python3/no_such_module.py", F_OK) < 0);
}

static void checkpoints(void)
{
    for (int step = 1; step <= 3; step++) {
        int fd = open_own("dump", step);
        write_blocks(fd, step, MIB, 0, MIB);
        close(fd);
        usleep(400000);
    }
}

static void many_files(void)
{
    for (int i = 0; i < 300; i++)
        close(open_own("part", i * RANKS + RANK));
}

static void polls(void)
{
    for (int i = 0; i < 50; i++)
        CHECK(open("ready", O_RDONLY) < 0);
}

static void syncs(void)
{
    int fd = open_own("log", RANK);
    for (int i = 0; i < 30; i++)
        CHECK(write(fd, data, 4 * KIB) == 4 * KIB && fdatasync(fd) == 0);
}

static void lopsided(void)
{
    write_blocks(open_own("out", RANK), RANK == 2 ? 24 : 1, MIB, 0, MIB);
}

static void waits_for_lock(void)
{
    int fd = open_shared();
    struct flock lock = {.l_type = F_WRLCK};
    CHECK(fcntl(fd, F_SETLKW, &lock) == 0);
    pid_t child = fork();
    if (child == 0)
        _exit(fcntl(fd, F_SETLKW, &lock));
    await_sleep(child);
    usleep(600000);
    close(fd);
    await_success(child);
}

static void shares_memory(void)
{
    char name[32];
    snprintf(name, sizeof name, "/habits-%d", getpid());
    CHECK(sem_open(name, O_CREAT | O_EXCL, 0600, 1) != SEM_FAILED && sem_unlink(name) == 0);
    CHECK(mmap(NULL, KIB, PROT_WRITE, MAP_SHARED, memfd_create("pool", 0), 0) != MAP_FAILED);
}

/* Puts "SECRET" wherever a record can hold bytes of the app's. Failed calls are logged too. */
static void confides(void)
{
    const long word = 0x544552434553; /* "SECRET" */
    CHECK(mkdir("SECRET-directory", 0700) == 0 && chdir("SECRET-directory") == 0);
    int fd = create_file("SECRET-file");
    write_blocks(fd, 3, 100, 7, 200);
    CHECK(rename("SECRET-file", "./SECRET-renamed") == 0);
    CHECK(symlink("../SECRET-target", "SECRET-link") == 0);
    CHECK(mmap(NULL, KIB, PROT_WRITE, MAP_SHARED, fd, 0) != MAP_FAILED);
    fsetxattr(fd, "user.SECRET-attribute", "SECRET-value", 12, 0);
    (void)!fchown(fd, 31337, 31338);
    memfd_create("SECRET-memory", 0);

    struct flock lock;
    memcpy(&lock, "SECRETSECRETSECRETSECRETSECRETSECRET", sizeof lock);
    lock.l_type = F_RDLCK;
    lock.l_whence = SEEK_SET;
    lock.l_start = 5;
    lock.l_len = 6;
    CHECK(fcntl(fd, F_SETLK, &lock) == 0 && fcntl(fd, F_GETFD, word) == 0);
    CHECK(open("SECRET-renamed", O_RDONLY, word) >= 0);
    CHECK(open("SECRET-\xff\n", O_RDONLY) < 0);
    puts("SECRET-output");
}

SCENARIOS(SCENARIO(idle), SCENARIO(own_files), SCENARIO(segmented), SCENARIO(strided),
          SCENARIO(shuffled), SCENARIO(odd_records), SCENARIO(shared_header), SCENARIO(reads_again),
          SCENARIO(many_files), SCENARIO(polls), SCENARIO(syncs), SCENARIO(lopsided),
          SCENARIO(waits_for_lock), SCENARIO(shares_memory), SCENARIO(confides),
          SCENARIO(patches_and_reads_again), SCENARIO(odd_records_of_its_own),
          SCENARIO(one_write_each), SCENARIO(chatters), SCENARIO(exceeds_limit),
          SCENARIO(works_alone), SCENARIO(searches_for_modules), SCENARIO(checkpoints))
