/* Blocking calls while signals arrive. Each passes untraced, and must pass the same traced. */
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>

#include "test/workloads/scenario.h"

enum {
    LARGE = 1 << 20,
    WARM_UP = 40, /* calls that get a site rewritten */
};

static unsigned char large[LARGE];
static int ends[2];
static volatile sig_atomic_t handled;

static long milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Sends a signal that its parent ignores, until killed. A timeout that started afresh each time
 * would never end. */
static pid_t start_pestering(void)
{
    pid_t parent = getpid();
    pid_t child = fork();
    while (child == 0 && kill(parent, SIGCHLD) == 0)
        usleep(2000);
    CHECK(child > 0);
    return child;
}

static void stop_pestering(pid_t child)
{
    CHECK(kill(child, SIGKILL) == 0 && waitpid(child, NULL, 0) == child);
}

static void timeouts(void)
{
    int poller = epoll_create1(0);
    struct epoll_event event;
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGUSR2);
    for (int i = 0; i < WARM_UP; i++)
        CHECK(epoll_wait(poller, &event, 1, 0) == 0);
    pid_t pest = start_pestering();
    long start = milliseconds();
    CHECK(epoll_wait(poller, &event, 1, 100) == 0);
    const struct timespec time = {.tv_nsec = 100000000};
    CHECK(sigtimedwait(&awaited, NULL, &time) == -1 && errno == EAGAIN);
    CHECK(nanosleep(&time, NULL) == 0);
    CHECK(milliseconds() - start >= 300);
    stop_pestering(pest);
}

static void child_exits(void)
{
    int poller = epoll_create1(0);
    struct epoll_event event;
    pid_t parent = getpid();
    if (fork() == 0) {
        await_sleep(parent);
        _exit(0);
    }
    CHECK(epoll_wait(poller, &event, 1, 300) == 0);
}

static pid_t start_slow_reader(int rounds)
{
    for (int i = 0; i < LARGE; i++)
        large[i] = i % 251;
    pid_t reader = fork();
    if (reader > 0)
        return reader;
    static unsigned char got[LARGE];
    for (int round = 0; round < rounds; round++) {
        for (ssize_t done = 0, size; done < LARGE; done += size) {
            usleep(1500);
            CHECK((size = read(ends[0], got + done, LARGE - done < 65536 ? LARGE - done : 65536)) >
                  0);
        }
        CHECK(memcmp(got, large, LARGE) == 0);
    }
    _exit(0);
}

static void *write_large(void *unused)
{
    struct iovec pieces[] = {{large, 100000}, {large, 0}, {large + 100000, LARGE - 100000}};
    for (int i = 0; i < WARM_UP; i++)
        CHECK(write(ends[1], large, 0) == 0 && writev(ends[1], pieces, 0) == 0);
    CHECK(write(ends[1], large, LARGE) == LARGE);
    CHECK(writev(ends[1], pieces, 3) == LARGE);
    return unused;
}

static void pipe_write(void)
{
    CHECK(pipe(ends) == 0);
    pid_t reader = start_slow_reader(2);
    pid_t pest = start_pestering();
    write_large(NULL);
    stop_pestering(pest);
    await_success(reader);
}

static void *make_calls(void *done)
{
    while (!*(volatile bool *)done)
        getppid(), umask(022);
    return NULL;
}

/* The signal wakes one thread, and another may take it. */
static void pipe_write_among_threads(void)
{
    CHECK(pipe(ends) == 0);
    pid_t reader = start_slow_reader(2);
    pid_t pest = start_pestering();
    pthread_t other;
    volatile bool done = false;
    CHECK(pthread_create(&other, NULL, make_calls, (void *)&done) == 0);
    write_large(NULL);
    done = true;
    CHECK(pthread_join(other, NULL) == 0);
    stop_pestering(pest);
    await_success(reader);
}

static void sockets(void)
{
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    pid_t reader = start_slow_reader(2);
    pid_t pest = start_pestering();
    struct iovec halves[] = {{large, LARGE / 2}, {large + LARGE / 2, LARGE / 2}};
    CHECK(send(ends[1], large, LARGE, 0) == LARGE);
    CHECK(sendmsg(ends[1], &(struct msghdr){.msg_iov = halves, .msg_iovlen = 2}, 0) == LARGE);
    await_success(reader);
    if (fork() == 0) {
        for (int i = 0; i < 10; i++)
            CHECK(usleep(3000) == 0 && write(ends[1], "0123456789", 10) == 10);
        _exit(0);
    }
    CHECK(recv(ends[0], large, 100, MSG_WAITALL) == 100 && large[99] == '9');
    stop_pestering(pest);
}

static void zeros(void)
{
    enum {
        SIZE = 64 << 20
    };
    char *buffer = malloc(SIZE);
    int fd = open("/dev/zero", O_RDONLY);
    pid_t pest = start_pestering();
    for (int i = 0; i < 3; i++)
        CHECK(read(fd, buffer, SIZE) == SIZE);
    stop_pestering(pest);
    free(buffer);
}

static void count_signal(int signal)
{
    (void)signal;
    handled++;
}

static void supply_byte(int signal)
{
    count_signal(signal);
    CHECK(write(ends[1], "x", 1) == 1);
}

static pid_t signal_when_asleep(int signal)
{
    pid_t parent = getpid();
    pid_t child = fork();
    if (child > 0)
        return child;
    await_sleep(parent);
    _exit(kill(parent, signal));
}

static void open_fifo(void)
{
    CHECK(mkfifo("fifo", 0600) == 0);
    ends[0] = ends[1] = open("fifo", O_RDWR);
    expect("mknodat fifo\nopenat fifo");
    for (int i = 0; i < WARM_UP; i++)
        EXPECT(read(ends[0], large, 0), "read fifo read null 0");
}

static void handlers(void)
{
    open_fifo();
    handle_signal(SIGUSR1, count_signal, 0);
    pid_t child = signal_when_asleep(SIGUSR1);
    CHECK(read(ends[0], large, 1) == -1 && errno == EINTR && handled == 1);
    expect("read fifo read null 0 EINTR");
    await_success(child);

    handle_signal(SIGUSR1, supply_byte, SA_RESTART);
    child = signal_when_asleep(SIGUSR1);
    CHECK(read(ends[0], large, 1) == 1 && handled == 2);
    expect("read fifo read null 0 ERESTARTSYS\nwrite fifo write null 1\nread fifo read null 1");
    await_success(child);

    handle_signal(SIGUSR1, count_signal, SA_RESTART);
    child = signal_when_asleep(SIGUSR1);
    CHECK(write(ends[1], large, LARGE) == 65536 && handled == 3);
    expect("write fifo write null 65536");
    await_success(child);
}

/* A call that is restarted unseen is one event. */
static void unseen_restarts(void)
{
    open_fifo();
    pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0) {
        const int signals[] = {SIGWINCH, SIGSTOP, SIGCONT, SIGURG};
        for (int i = 0; i < 4; i++) {
            if (signals[i] != SIGCONT)
                await_sleep(parent);
            CHECK(kill(parent, signals[i]) == 0 && usleep(20000) == 0);
        }
        _exit(write(ends[1], "xy", 2) != 2);
    }
    EXPECT(read(ends[0], large, 10), "read fifo read null 2\nwrite fifo write null 2");
    await_success(child);
}

static siginfo_t last_signal;

static void keep_signal(int signal, siginfo_t *info, void *context)
{
    (void)signal, (void)context;
    last_signal = *info;
}

static void *sleep_for_good(void *unused)
{
    while (pause())
        ;
    return unused;
}

/* Linux gives such a signal to the first thread, if that can take it. */
static void among_idle_threads(void)
{
    pthread_t idler;
    pid_t parent = getpid();
    CHECK(sigaction(SIGRTMIN,
                    &(struct sigaction){.sa_sigaction = keep_signal, .sa_flags = SA_SIGINFO},
                    NULL) == 0);
    CHECK(pipe(ends) == 0 && pthread_create(&idler, NULL, sleep_for_good, NULL) == 0);
    for (int i = 0; i < WARM_UP; i++)
        CHECK(poll(NULL, 0, 0) == 0);
    for (int round = 0; round < 8; round++) {
        pid_t child = fork();
        if (child == 0) {
            CHECK(read(ends[0], large, 1) == 1);
            await_sleep(parent);
            _exit(sigqueue(parent, SIGRTMIN, (union sigval){round}) != 0 || pause());
        }
        CHECK(write(ends[1], "x", 1) == 1 && poll(NULL, 0, 20000) == -1 && errno == EINTR);
        CHECK(last_signal.si_code == SI_QUEUE && last_signal.si_pid == child &&
              last_signal.si_int == round);
        stop_pestering(child);
    }
}

SCENARIOS(SCENARIO(among_idle_threads), SCENARIO(timeouts), SCENARIO(child_exits),
          SCENARIO(pipe_write), SCENARIO(pipe_write_among_threads), SCENARIO(sockets),
          SCENARIO(zeros), SCENARIO(handlers), SCENARIO(unseen_restarts))
