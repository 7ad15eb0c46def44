#include "replay/player/stage.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "replay/player/director.h"

struct stage {
    uv_poll_t poll;
    int cue_fd;
    struct company company;
    pid_t director; /* 0 once it has been waited for */
    const struct stage_handlers *handlers;
    void *context;
};

static void describe_loss(const struct stage *stage, int status, struct error *failure)
{
    const struct board *board = stage->company.board;
    const struct plan *plan = stage->company.plan;
    if (*board->failure.text) {
        *failure = board->failure;
        return;
    }
    status = board->lost_pid ? board->lost_status : status;
    if (WIFSIGNALED(status))
        error_set(failure, "a process of the replay was ended by signal %d (%s)", WTERMSIG(status),
                  strsignal(WTERMSIG(status)));
    else
        error_set(failure, "a process of the replay exited with %d", WEXITSTATUS(status));
    for (uint32_t track = 0; board->lost_pid && stage->company.place == EVERY_PLACE &&
                             track < plan->header->track_count;
         track++)
        if (board->lines[track].pid == board->lost_pid)
            error_add_context(failure, "rank %u", plan->tracks[track].place);
}

static int await_director(struct stage *stage)
{
    int status = 0;
    while (waitpid(stage->director, &status, 0) < 0 && errno == EINTR)
        continue;
    stage->director = 0;
    return status;
}

/* Every player holds the pipe, so its end is theirs. */
static void on_readable(uv_poll_t *poll, int result, int events)
{
    (void)result, (void)events;
    struct stage *stage = poll->data;
    struct cue cues[256];
    ssize_t size = read(stage->cue_fd, cues, sizeof cues);
    for (ssize_t i = 0; i < size / (ssize_t)sizeof *cues && stage->handlers; i++)
        stage->handlers->on_cue(stage->context, cues[i]);
    if (size)
        return;
    uv_poll_stop(poll);
    int status = await_director(stage);
    struct error failure;
    if (status)
        describe_loss(stage, status, &failure);
    stage->handlers->on_end(stage->context, status ? failure.text : NULL);
}

/* Other ranks wait for our answers, and a busy player may have our core. From Linux 6.12, a process
 * that asks for short turns gets them sooner. */
static void ask_for_short_turns(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime_ns, deadline_ns, period_ns;
    } wish = {sizeof wish, SCHED_OTHER, .nice = getpriority(PRIO_PROCESS, 0), .runtime_ns = 100000};
    syscall(SYS_sched_setattr, 0, &wish, 0);
}

struct stage *stage_start(uv_loop_t *loop, struct company company,
                          const struct stage_handlers *handlers, void *context, struct error *error)
{
    int ends[2];
    pid_t parent = getpid(), director = -1;
    malloc_trim(0); /* what the planning freed would slow every fork */
    signal(SIGCHLD, SIG_DFL);
    if (pipe2(ends, O_CLOEXEC) < 0 ||
        !(company.board = board_create(company.plan->header->track_count, ends[1])) ||
        (director = fork()) < 0) {
        error_set_errno(error, "cannot start the replay");
        return NULL;
    }
    if (!director)
        direct(&company, parent);
    close(ends[1]);
    ask_for_short_turns();
    struct stage *stage = allocate(sizeof *stage);
    *stage = (struct stage){.cue_fd = ends[0], company, director, handlers, context};
    uv_poll_init(loop, &stage->poll, stage->cue_fd);
    stage->poll.data = stage;
    uv_poll_start(&stage->poll, UV_READABLE, on_readable);
    return stage;
}

void stage_take_cue(struct stage *stage, struct cue cue)
{
    struct board *board = stage->company.board;
    if (cue.track >= stage->company.plan->header->track_count ||
        cue.is_answer == company_plays(&stage->company, cue.track))
        return;
    if (cue.is_answer && !board_has(board, cue.track, cue.count))
        board_publish(board, cue.track, cue.count, monotonic_ns() - cue.age);
    else if (!cue.is_answer && !board_watch(board, cue.track, cue.count))
        stage->handlers->on_cue(stage->context, board_answer(board, cue.track));
}

struct stage_progress stage_progress(const struct stage *stage)
{
    const struct board *board = stage->company.board;
    struct stage_progress progress = {!board_has(board, GATE_TRACK, 1), board->bytes_filled, 0};
    for (size_t i = 0; i < stage->company.plan->header->track_count; i++)
        if (board->lines[i].reached > progress.reached)
            progress.reached = board->lines[i].reached;
    return progress;
}

void stage_score(const struct stage *stage, struct score *score)
{
    const struct board *board = stage->company.board;
    *score = board->score;
    /* A rank that has only prepared has never heard when the replay started. */
    int64_t start = board_has(board, GATE_TRACK, 1) ? board->lines[GATE_TRACK].at : score->end;
    score->end -= start;
    for (size_t i = 0; i < stage->company.plan->header->phase_count; i++) {
        struct interval *time = &score->phases[i].time;
        if (time->last)
            *time = (struct interval){time->first - start, time->last - start};
    }
}

static void on_closed(uv_handle_t *poll)
{
    struct stage *stage = poll->data;
    close(stage->cue_fd);
    board_destroy(stage->company.board);
    free(stage);
}

void stage_close(struct stage *stage)
{
    if (!stage)
        return;
    if (stage->director) {
        kill(stage->director, SIGKILL);
        await_director(stage);
    }
    stage->handlers = NULL;
    uv_close((uv_handle_t *)&stage->poll, on_closed);
}
