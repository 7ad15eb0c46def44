/* Programs that live close to a limit, which the tracer's own needs must not push them over. */
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "test/workloads/scenario.h"

enum {
    KIB = 1024,
    MIB = 1024 * KIB,
    SMALL_STACK = 64 * KIB,
};

static pthread_barrier_t have_written;

static long status_field(pid_t pid, const char *name)
{
    char path[32], text[4096] = "";
    snprintf(path, sizeof path, "/proc/%d/status", pid);
    int fd = open(path, O_RDONLY);
    CHECK(fd >= 0 && read(fd, text, sizeof text - 1) > 0 && close(fd) == 0);
    const char *field = strstr(text, name);
    CHECK(field);
    return strtol(field + strlen(name), NULL, 10);
}

static void write_file(const char *prefix, long number)
{
    char name[32];
    snprintf(name, sizeof name, "%s%ld", prefix, number);
    int fd = create_file(name);
    for (int i = 0; i < 50; i++)
        CHECK(write(fd, "12345678", 8) == 8);
    CHECK(close(fd) == 0);
}

static void *write_and_stay(void *number)
{
    write_file("thread", (long)number);
    pthread_barrier_wait(&have_written);
    pause();
    return NULL;
}

static void start_writers(long count)
{
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, SMALL_STACK);
    pthread_barrier_init(&have_written, NULL, count + 1);
    for (long i = 0; i < count; i++)
        CHECK(pthread_create(&(pthread_t){0}, &small, write_and_stay, (void *)i) == 0);
    pthread_barrier_wait(&have_written);
}

static void prints_size(void)
{
    start_writers(128);
    printf("%ld\n", status_field(getpid(), "VmSize:"));
}

/* Leaves room for what the program would have untraced, and 1 MiB. */
static void set_tight_limit(int resource, long more)
{
    const char *untraced_kib = getenv("UNTRACED_KIB");
    CHECK(untraced_kib);
    rlim_t limit = strtol(untraced_kib, NULL, 10) * KIB + more + MIB;
    CHECK(setrlimit(resource, &(struct rlimit){limit, limit}) == 0);
}

static void fills_address_space(void)
{
    const long size = 100L * MIB;
    start_writers(128);
    set_tight_limit(RLIMIT_AS, size);
    CHECK(mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    CHECK(mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
    write_file("after", 0);
}

static void locks_all(void)
{
    const rlim_t limit = 8L * MIB;
    CHECK(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){limit, limit}) == 0);
    start_writers(70);
    CHECK(mlockall(MCL_CURRENT | MCL_ONFAULT) == 0);
    write_file("after", 0);
}

/* Run it with fewer descriptors than children. */
static void keeps_children(void)
{
    int hold[2], ready[2];
    char byte;
    CHECK(pipe2(hold, O_CLOEXEC) == 0 && pipe(ready) == 0);
    for (int i = 0; i < 80; i++) {
        if (fork() == 0) {
            CHECK(dup2(hold[0], 0) == 0 && dup2(ready[1], 1) == 1);
            execl("/bin/sh", "sh", "-c", "echo; read -r line", NULL);
            _exit(1);
        }
        CHECK(read(ready[0], &byte, 1) == 1);
    }
    write_file("after", 0);
    int poller = epoll_create1(0);
    if (fork() == 0)
        _exit(usleep(50000));
    CHECK(epoll_wait(poller, &(struct epoll_event){0}, 1, 300) == 0);
    close(hold[1]);
    while (wait(NULL) > 0)
        continue;
}

/* The tracer keeps the name of every open file. */
static void starves_tracer(void)
{
    pid_t tracer = (pid_t)status_field(getpid(), "TracerPid:");
    write_file("before", 0);
    rlim_t limit = status_field(tracer, "VmData:") * KIB;
    CHECK(prlimit(tracer, RLIMIT_DATA, &(struct rlimit){limit, limit}, NULL) == 0);
    char name[4000] = "";
    for (size_t i = 0; i < sizeof name - 1; i++)
        name[i] = i % 200 == 199 ? '/' : 'x';
    for (int i = 0; i < 4000; i++) {
        name[sprintf(name, "%d", i)] = 'x';
        CHECK(access(name, F_OK) == -1);
    }
    write_file("after", 0);
    puts("survived");
}

SCENARIOS(SCENARIO(prints_size), SCENARIO(fills_address_space), SCENARIO(locks_all),
          SCENARIO(keeps_children), SCENARIO(starves_tracer))
