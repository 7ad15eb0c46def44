/* Seven ranks in calls that a wake-up would fail or cut short. Each checks every result, until the
 * FIFO "gate" has something to read. */
#include <poll.h>
#include <sys/epoll.h>
#include <time.h>

#include "test/workloads/scenario.h"

enum {
    BLOCK_SIZE = 1 << 20
};

static int gate;
static unsigned block[BLOCK_SIZE / sizeof(unsigned)];

static bool is_open_after(int timeout_ms)
{
    return poll(&(struct pollfd){gate, POLLIN, 0}, 1, timeout_ms) > 0;
}

static void wait_in_epoll(int timeout_ms)
{
    struct epoll_event event = {.events = EPOLLIN};
    int epoll = epoll_create1(0), ready;
    CHECK(epoll_ctl(epoll, EPOLL_CTL_ADD, gate, &event) == 0);
    while ((ready = epoll_wait(epoll, &event, 1, timeout_ms)) == 0)
        for (volatile int work = 0; work < 100000; work++)
            ;
    CHECK(ready == 1);
}

static void check_stream(int fd)
{
    static char piece[4096];
    size_t at = 0;
    for (ssize_t size; (size = read(fd, piece, sizeof piece)) > 0; at = (at + size) % BLOCK_SIZE)
        CHECK(memcmp(piece, (char *)block + at, size) == 0);
    CHECK(at == 0);
}

static void write_blocks(bool reader_waits)
{
    for (size_t i = 0; i < BLOCK_SIZE / sizeof *block; i++)
        block[i] = i;
    int ends[2];
    CHECK(pipe(ends) == 0);
    pid_t reader = fork();
    if (reader == 0) {
        close(ends[1]);
        is_open_after(reader_waits ? -1 : 0);
        check_stream(ends[0]);
        _exit(0);
    }
    do
        CHECK(write(ends[1], block, BLOCK_SIZE) == BLOCK_SIZE);
    while (!is_open_after(0));
    close(ends[1]);
    await_success(reader);
}

/* No sleep may fail or end early. */
static void sleep_in_steps(void)
{
    const long step_us = 200 * 1000;
    while (!is_open_after(0)) {
        struct timespec start, end;
        clock_gettime(CLOCK_MONOTONIC, &start);
        CHECK(usleep(step_us) == 0);
        clock_gettime(CLOCK_MONOTONIC, &end);
        CHECK((end.tv_sec - start.tv_sec) * 1000000 + (end.tv_nsec - start.tv_nsec) / 1000 >=
              step_us);
    }
}

/* This call runs rather than waits, and stops short at any signal. */
static void read_zeros(void)
{
    int zeros = open("/dev/zero", O_RDONLY);
    while (!is_open_after(0))
        CHECK(read(zeros, block, BLOCK_SIZE) == BLOCK_SIZE);
}

int main(void)
{
    const char *rank = getenv("PMI_RANK");
    CHECK(rank && (gate = open("gate", O_RDWR)) >= 0);
    if (*rank == '0' || *rank == '1')
        wait_in_epoll(*rank == '0' ? -1 : 1);
    else if (*rank == '2' || *rank == '3')
        write_blocks(*rank == '2');
    else if (*rank == '4')
        sleep_in_steps();
    else if (*rank == '5')
        read_zeros();
    else
        CHECK(is_open_after(1000 * 1000));
    printf("rank %s is unharmed\n", rank);
    return 0;
}
