/* A workload is a list of scenarios, chosen by its first argument. */
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "%s:%d: %s is false (%s)\n", __FILE__, __LINE__, #condition,   \
                            strerror(errno)),                                                      \
                    _exit(1)))

/* Makes the call, and states the events that it must give: CALL PATH [OP OFFSET BYTES] [ERRNO]. */
#define EXPECT(call, events) ((void)(call), expect(events))

struct scenario {
    const char *name;
    void (*run)(void);
};

#define SCENARIO(name)                                                                             \
    {                                                                                              \
#name, name                                                                                \
    }

#define SCENARIOS(...)                                                                             \
    int main(int argc, char **argv)                                                                \
    {                                                                                              \
        const struct scenario scenarios[] = {__VA_ARGS__, {NULL, NULL}};                           \
        return run_scenario(scenarios, argc > 1 ? argv[1] : "");                                   \
    }

static inline int run_scenario(const struct scenario *scenario, const char *name)
{
    while (scenario->name && strcmp(scenario->name, name) != 0)
        scenario++;
    CHECK(scenario->name);
    scenario->run();
    return 0;
}

static inline void expect(const char *events)
{
    puts(events);
    fflush(stdout);
}

static inline int create_file(const char *name)
{
    int fd = open(name, O_RDWR | O_CREAT | O_TRUNC, 0644);
    CHECK(fd >= 0);
    return fd;
}

static inline void await_success(pid_t child)
{
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static inline void handle_signal(int signal, void (*handler)(int), int flags)
{
    CHECK(sigaction(signal, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL) ==
          0);
}

/* Waits until that thread is asleep in a call, rather than running or stopped by the tracer. */
static inline void await_sleep(pid_t tid)
{
    char path[32];
    char text[512] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", tid);
    while (!strstr(text, ") S ")) {
        usleep(1000);
        int fd = open(path, O_RDONLY);
        CHECK(fd >= 0 && read(fd, text, sizeof text - 1) > 0);
        close(fd);
    }
}
