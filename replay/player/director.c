#include "replay/player/director.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/memory.h"

enum {
    /* A job may have had a million short processes, so only so many wait for their start. */
    STARTED_AHEAD = 64,
    STACK_SIZE = 512 << 10,
};

/* Tracks that have been started, and may not have made a step yet. */
struct wings {
    uint32_t *tracks;
    size_t room, started;
};

static struct board *shared_board;

/* A track never waits for a later one's first step, so this cannot deadlock. */
static void take_place(struct wings *wings, struct board *board, uint32_t track)
{
    uint32_t *place = &wings->tracks[wings->started % wings->room];
    if (wings->started++ >= wings->room)
        board_await(board, *place, 1);
    *place = track;
}

static void die_with(pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
}

struct part {
    const struct company *company;
    uint32_t track;
    struct slot *slots;
};

static void *play_part(void *context)
{
    struct part part = *(struct part *)context;
    free(context);
    play_track(part.company, part.track, part.slots);
    return NULL;
}

static _Noreturn void play_process(const struct company *company, uint32_t first)
{
    const struct plan_track *tracks = company->plan->tracks;
    struct slot *slots = allocate((tracks[first].slots + (size_t)1) * sizeof *slots);
    if (!tracks[first].next_thread) {
        play_track(company, first, slots);
        _exit(EXIT_SUCCESS);
    }
    pthread_attr_t detached;
    pthread_attr_init(&detached);
    pthread_attr_setdetachstate(&detached, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&detached, STACK_SIZE);
    uint32_t waiting[STARTED_AHEAD];
    struct wings wings = {waiting, .room = STARTED_AHEAD};
    for (uint32_t track = first; track; track = tracks[track].next_thread) {
        take_place(&wings, company->board, track);
        pthread_t thread;
        int error =
            pthread_create(&thread, &detached, play_part,
                           copy_bytes(&(struct part){company, track, slots}, sizeof(struct part)));
        if (error)
            board_fail(company->board, "cannot start a thread: %s", strerror(error));
    }
    /* One past a track's last step says that it has counted its score, too. */
    for (uint32_t track = first; track; track = tracks[track].next_thread)
        board_await(company->board, track, tracks[track].steps + 1);
    _exit(EXIT_SUCCESS);
}

static void start_process(const struct company *company, uint32_t first)
{
    pid_t director = getpid(), pid = fork();
    if (pid < 0)
        board_fail(company->board, "cannot start a process: %s", strerror(errno));
    if (pid)
        return;
    die_with(director);
    company->board->lines[first].pid = getpid();
    play_process(company, first);
}

static void reap_children(int options)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, options)) > 0;) {
        if (status) {
            shared_board->lost_pid = pid;
            shared_board->lost_status = status;
            _exit(EXIT_FAILURE);
        }
    }
}

static void on_child(int number)
{
    (void)number;
    int error = errno;
    reap_children(WNOHANG);
    errno = error;
}

static void only_interrupt(int number)
{
    (void)number;
}

/* A terminal or a launcher may signal all processes at once. The stage alone says what that means.
 */
static void set_signals(void)
{
    static const int ignored[] = {SIGINT, SIGTERM, SIGHUP, SIGXFSZ, SIGPIPE};
    for (size_t i = 0; i < COUNT_OF(ignored); i++)
        signal(ignored[i], SIG_IGN);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = only_interrupt}, NULL);
    sigaction(SIGCHLD,
              &(struct sigaction){.sa_handler = on_child, .sa_flags = SA_RESTART | SA_NOCLDSTOP},
              NULL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

void direct(struct company *company, pid_t parent)
{
    const struct plan *plan = company->plan;
    shared_board = company->board;
    die_with(parent);
    set_signals();
    if (fchdir(company->directory_fd) < 0 ||
        !data_create(&company->data, plan->header->largest_transfer))
        board_fail(company->board, "cannot start the replay: %s", strerror(errno));
    /* All ranks start at once, so there is room for one process of each beside the usual. */
    struct wings wings = {.room = STARTED_AHEAD};
    if (company->place == EVERY_PLACE)
        wings.room += plan->header->rank_count;
    wings.tracks = allocate(wings.room * sizeof *wings.tracks);
    for (uint32_t track = 0; track < plan->header->track_count; track++)
        if (plan->tracks[track].is_own && company_plays(company, track))
            start_process(company, track);
    for (uint32_t track = 0; track < plan->header->track_count; track++) {
        if (plan->tracks[track].is_own || plan->tracks[track].process != track ||
            !company_plays(company, track))
            continue;
        take_place(&wings, company->board, track);
        start_process(company, track);
    }
    signal(SIGCHLD, SIG_DFL);
    reap_children(0);
    _exit(EXIT_SUCCESS);
}
