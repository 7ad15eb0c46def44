/* Many threads and children at once. Each file's writes are of 8 bytes, one after another. */
#include <pthread.h>
#include <spawn.h>

#include "test/workloads/scenario.h"

enum {
    THREADS = 12
};

static pthread_barrier_t start_line;
static int shared_file;

static void write_file(const char *prefix, long number, int count)
{
    char name[32];
    snprintf(name, sizeof name, "%s%ld", prefix, number);
    int fd = create_file(name);
    for (int i = 0; i < count; i++)
        CHECK(write(fd, "12345678", 8) == 8);
    CHECK(close(fd) == 0);
}

static void run_threads(void *(*body)(void *))
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&start_line, NULL, THREADS);
    for (long i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, body, (void *)i) == 0);
    for (long i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

static void *write_own_files(void *number)
{
    pthread_barrier_wait(&start_line);
    for (long i = 0; i < 20; i++)
        write_file("f", (long)number * 100 + i, 50);
    return NULL;
}

/* Descriptor numbers pass from thread to thread while the sites are being rewritten. */
static void own_files(void)
{
    run_threads(write_own_files);
}

static void *write_shared_file(void *number)
{
    pthread_barrier_wait(&start_line);
    uint32_t mark[2] = {gettid(), 0};
    for (; mark[1] < 500; mark[1]++)
        CHECK(write(shared_file, mark, sizeof mark) == sizeof mark);
    return number;
}

/* Prints where each write really went. */
static void one_file(void)
{
    shared_file = create_file("shared");
    run_threads(write_shared_file);
    CHECK(write(shared_file, "", 1) == 1);
    uint32_t mark[2];
    for (off_t at = 0; pread(shared_file, mark, sizeof mark, at) == sizeof mark; at += sizeof mark)
        printf("%u %u %ld\n", mark[0], mark[1], (long)at);
}

static void spawned(void)
{
    write_file("spawned", getpid(), 50);
}

static void *start_children(void *number)
{
    char *command[] = {"/proc/self/exe", "spawned", NULL};
    pthread_barrier_wait(&start_line);
    write_file("before", (long)number, 50);
    pid_t child = fork();
    if (child == 0) {
        write_file("forked", (long)number, 50);
        _exit(0);
    }
    await_success(child);
    child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0) {
        execv(command[0], command);
        _exit(1);
    }
    await_success(child);
    CHECK(posix_spawn(&child, command[0], NULL, NULL, command, environ) == 0);
    await_success(child);
    write_file("after", (long)number, 50);
    return NULL;
}

static void children(void)
{
    run_threads(start_children);
}

static void *exec_or_spin(void *number)
{
    write_file("before", (long)number, 50);
    pthread_barrier_wait(&start_line);
    if ((long)number == THREADS / 2)
        execl("/proc/self/exe", "crowds", "spawned", NULL);
    while (getppid() >= 0)
        ;
    return NULL;
}

static void exec_from_thread(void)
{
    run_threads(exec_or_spin);
}

static void *outlive_leader(void *leader)
{
    pthread_join(*(pthread_t *)leader, NULL);
    write_file("last", 0, 50);
    return NULL;
}

static void leader_leaves(void)
{
    static pthread_t leader;
    pthread_t thread;
    leader = pthread_self();
    CHECK(pthread_create(&thread, NULL, outlive_leader, &leader) == 0);
    pthread_exit(NULL);
}

static void fills_ring(void)
{
    write_file("long", 0, 30000);
}

static void killed(void)
{
    write_file("last", 0, 500);
    kill(getpid(), SIGKILL);
}

SCENARIOS(SCENARIO(own_files), SCENARIO(one_file), SCENARIO(spawned), SCENARIO(children),
          SCENARIO(exec_from_thread), SCENARIO(leader_leaves), SCENARIO(fills_ring),
          SCENARIO(killed))
