/* callers SCENARIO | loop COUNT: calls libcallee.so, and prints results that must not depend on
 * tracing. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "test/workloads/calls/callee.h"

static void values(void)
{
    callee_own_convention();
    struct large large;
    for (int i = 0; i < 700; i++)
        large.words[i] = i;
    printf("%d\n", callee_add(2, -3));
    printf("%g\n", callee_mix(1, 0.5, 2, 0.25F, 3, 4, 5, 6, 7, 8));
    printf("%ld\n", callee_sum(large));
    struct pair pair = callee_swap((struct pair){1, 2});
    printf("%ld %ld %Lg\n", pair.first, pair.second, callee_halve(3));
}

static void *add_often(void *count)
{
    int sum = 0;
    for (long i = 0; i < (long)count; i++)
        sum = callee_add(sum, 1); /* line:often */
    return (void *)(long)sum;
}

static void threads(void)
{
    for (int round = 0; round < 2; round++) {
        pthread_t ids[4];
        for (int i = 0; i < 4; i++)
            pthread_create(&ids[i], NULL, add_often, (void *)10000);
        for (int i = 0; i < 4; i++)
            pthread_join(ids[i], NULL);
    }
}

static int fork_inside(int value)
{
    return fork() == 0 ? -value : value;
}

static void children(void)
{
    add_often((void *)10);
    bool is_child = callee_apply(fork_inside, 5) < 0;
    add_often((void *)(is_child ? 200L : 3000L));
    if (is_child)
        _exit(0);
    wait(NULL);
}

static jmp_buf way_out;

static int jump(int value)
{
    longjmp(way_out, value);
}

static void jumps(void)
{
    static int round;
    if (setjmp(way_out) < 1000)
        callee_apply(jump, ++round); /* line:jumps */
    printf("%d\n", callee_add(round, 0));
}

static int write_inside(int fd)
{
    return (int)(callee_write(fd, 50) + write(fd, "cde", 3));
}

static void nests(void)
{
    int fd = open("data", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    for (int i = 0; i < 20; i++)
        if (callee_apply(write_inside, fd) + write(fd, "f", 1) != 105)
            abort();
}

static volatile sig_atomic_t signal_count;

static void on_timer(int number)
{
    signal_count = callee_add(signal_count, number == SIGALRM); /* line:handler */
}

static void signals(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_timer}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL);
    long rounds = 0;
    for (; signal_count < 200; rounds++)
        add_often((void *)10);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    printf("%ld %d\n", 10 * rounds, signal_count);
}

static void loads(void)
{
    for (int i = 0; i < 30; i++) {
        void *library = dlopen("libz.so.1", i % 2 ? RTLD_NOW : RTLD_LAZY);
        void *address = dlsym(library, "compressBound");
        unsigned long (*bound)(unsigned long) = (unsigned long (*)(unsigned long))address;
        Dl_info info;
        unsigned long size = bound(i); /* line:bound */
        if (size < 13 || !dladdr(address, &info) || !strstr(info.dli_fname, "libz"))
            abort();
        dlclose(library);
    }
}

__attribute__((noinline)) static int add_seven(int value)
{
    return callee_add(value, 7); /* line:tail */
}

static void tail(void)
{
    printf("%d\n", add_seven(getpid() > 0) + add_seven(getppid() > 0));
}

enum {
    TASKS = 300, /* more than a thread can have calls open */
    TASK_STACK_SIZE = 64 * 1024,
};

static ucontext_t scheduler, tasks[TASKS], *running;

static int yield(int value)
{
    swapcontext(running, &scheduler);
    return value;
}

static void task(void)
{
    for (int i = 0; i < 3; i++)
        if (callee_apply(yield, i) != i + 1) /* line:task */
            abort();
}

static void *run_tasks_once(void *unused)
{
    for (running = tasks; running < tasks + TASKS; running++)
        swapcontext(&scheduler, running);
    return unused;
}

/* Each call is left for another stack, and some go on in another thread. */
static void switches(void)
{
    for (running = tasks; running < tasks + TASKS; running++) {
        getcontext(running);
        running->uc_stack = (stack_t){.ss_sp = malloc(TASK_STACK_SIZE), .ss_size = TASK_STACK_SIZE};
        running->uc_link = &scheduler;
        makecontext(running, task, 0);
    }
    run_tasks_once(NULL);
    run_tasks_once(NULL);
    pthread_t thread;
    pthread_create(&thread, NULL, run_tasks_once, NULL);
    pthread_join(thread, NULL);
    run_tasks_once(NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"values", values}, {"threads", threads}, {"children", children},
                     {"jumps", jumps},   {"nests", nests},     {"signals", signals},
                     {"loads", loads},   {"tail", tail},       {"switches", switches}};
    for (size_t i = 0; argc == 2 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            scenarios[i].run();
            return 0;
        }
    }
    return argc == 3 && add_often((void *)atol(argv[2])) ? 0 : 2;
}
