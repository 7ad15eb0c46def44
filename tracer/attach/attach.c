#include "tracer/attach/attach.h"

#include <nettle/base64.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/escape.h"
#include "common/memory.h"
#include "common/version.h"
#include "tracer/attach/rank_search.h"
#include "tracer/attach/sampler.h"

enum {
    /* A running rank stops only when it next gets a CPU, so many are waited for at once. */
    WORKERS_MAX = 64,
    STUCK_AFTER_MS = 100,
};

static int output_lock;

static void print_snapshot(const struct snapshot *snapshot)
{
    struct text bytes = snapshot_encode(snapshot);
    char *text = allocate(BASE64_ENCODE_RAW_LENGTH(bytes.size) + 1);
    base64_encode_raw(text, bytes.size, (const uint8_t *)bytes.data);
    if (lockf(output_lock, F_LOCK, 0) == 0) {
        printf(ATTACH_SNAPSHOT "%s\n", text);
        fflush(stdout);
    }
    close(output_lock);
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

static void answer(const struct int_map *ranks, char *request, const sigset_t *child_signal)
{
    struct sampling sampling = {.deliver = print_snapshot};
    sampling.parts = strtoul(request, &request, 10);
    sampling.signal = (int)strtol(request, &request, 10);
    for (int workers = 0; *request == ' ';) {
        char *word = request + 1;
        uint32_t rank = strtoul(word, &request, 10);
        const struct listed_process *process = int_map_get(ranks, rank);
        if (!process)
            continue;
        pid_t worker;
        while (workers >= WORKERS_MAX || ((worker = fork()) < 0 && workers > 0))
            workers -= await_workers(child_signal);
        if (worker == 0) {
            sample_rank(process, rank, &sampling);
            _exit(EXIT_SUCCESS);
        }
        workers++;
    }
}

int attach_main(char *job)
{
    struct error error;
    struct int_map ranks = {0};
    struct process_list list = process_list_read();
    int result = rank_search(&list, word_unescape(job), &ranks, &error);
    if (result == 0 && (output_lock = memfd_create("output lock", 0)) < 0)
        result = error_set_errno(&error, "cannot make a lock");
    if (result < 0)
        tell_user("%s", error.text);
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
