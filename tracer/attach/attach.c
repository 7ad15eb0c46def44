#include "tracer/attach/attach.h"

#include <fcntl.h>
#include <nettle/base64.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/escape.h"
#include "common/base/memory.h"
#include "common/base/version.h"
#include "tracer/attach/rank_search.h"
#include "tracer/attach/sampler.h"

enum {
    /* A running rank stops only when it next gets a CPU, so many are waited for at once. */
    WORKERS_MAX = 64,
    STUCK_AFTER_MS = 100,
};

static int output_lock[2]; /* a pipe, for the sake of its inode */

static void print_snapshot(const struct snapshot *snapshot)
{
    struct text bytes = snapshot_encode(snapshot);
    char *text = allocate(BASE64_ENCODE_RAW_LENGTH(bytes.size) + 1);
    base64_encode_raw(text, bytes.size, (const uint8_t *)bytes.data);
    if (fcntl(output_lock[1], F_SETLKW, &(struct flock){.l_type = F_WRLCK}) == 0) {
        printf(ATTACH_SNAPSHOT "%s\n", text);
        fflush(stdout);
        fcntl(output_lock[1], F_SETLK, &(struct flock){.l_type = F_UNLCK});
    }
    free(text);
    free((char *)bytes.data);
}

/* Returns how many workers have ended, and counts a long silence as one. */
static int await_workers(const sigset_t *child_signal)
{
    int ended = 0;
    if (sigtimedwait(child_signal, NULL, &(struct timespec){0, STUCK_AFTER_MS * MILLISECOND_NS}) <
        0)
        return 1;
    while (waitpid(-1, NULL, WNOHANG) > 0)
        ended++;
    return ended;
}

/* Reads on to the next of the request's ranks that is here. Returns NULL at the end. */
static const struct listed_process *next_rank(const struct int_map *ranks, char **list,
                                              uint32_t *rank)
{
    const struct listed_process *process = NULL;
    while (!process && **list == ' ')
        process = int_map_get(ranks, *rank = strtoul(*list + 1, list, 10));
    return process;
}

/* All before any answer: a launcher ends the job as soon as one rank has died. */
static void signal_ranks(const struct int_map *ranks, char *list, int signal)
{
    struct snapshot **answers = NULL;
    size_t count = 0;
    uint32_t rank;
    for (const struct listed_process *process; (process = next_rank(ranks, &list, &rank));)
        ARRAY_APPEND(answers, count, signal_rank(process, rank, signal));
    for (size_t i = 0; i < count; i++) {
        print_snapshot(answers[i]);
        snapshot_destroy(answers[i]);
    }
    free(answers);
}

static void sample_ranks(const struct int_map *ranks, char *list, unsigned parts,
                         const sigset_t *child_signal)
{
    int workers = 0;
    uint32_t rank;
    for (const struct listed_process *process; (process = next_rank(ranks, &list, &rank));) {
        pid_t worker;
        while (workers >= WORKERS_MAX || ((worker = fork()) < 0 && workers > 0))
            workers -= await_workers(child_signal);
        if (worker == 0) {
            sample_rank(process, rank, parts, print_snapshot);
            _exit(EXIT_SUCCESS);
        }
        workers++;
    }
}

static void answer(const struct int_map *ranks, char *request, const sigset_t *child_signal)
{
    unsigned parts = strtoul(request, &request, 10);
    int signal = (int)strtol(request, &request, 10);
    if (signal)
        signal_ranks(ranks, request, signal);
    else
        sample_ranks(ranks, request, parts, child_signal);
}

int attach_main(char *job)
{
    struct error error;
    struct int_map ranks = {0};
    struct process_list list = process_list_read();
    int result = proc_is_ours() ? rank_search(&list, word_unescape(job), &ranks, &error)
                                : error_set(&error, "/proc is that of another PID namespace");
    if (result == 0 && pipe(output_lock) < 0)
        result = error_set_errno(&error, "cannot make a lock");
    if (result < 0)
        printf(ATTACH_FAILED "%s\n", error.text);
    else
        puts(ATTACH_READY LANLTRACE_VERSION);
    fflush(stdout);

    /* A worker that is ended while it sees a call through would leave a wrong result. */
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    signal(SIGCHLD, SIG_DFL);
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    char *request = NULL;
    for (size_t capacity = 0; result == 0 && getline(&request, &capacity, stdin) > 0;) {
        while (waitpid(-1, NULL, WNOHANG) > 0)
            ;
        answer(&ranks, request, &signals);
    }
    /* srun would end the workers with us. */
    while (wait(NULL) > 0)
        ;
    free(request);
    int_map_clear(&ranks, NULL);
    free(list.processes);
    return result < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
