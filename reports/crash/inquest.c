#include "reports/crash/inquest.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/memory.h"
#include "reports/crash/crash_report.h"

/* The other ranks first run on for a moment, to fail too or to block on the one that has. */
#define SETTLED_NS (200 * MILLISECOND_NS)
#define SETTLING_MAX_NS (3 * SECOND_NS)

enum {
    GATHERING_MAX_MS = 10000,
    /* The launcher takes the job's status from the first rank that it sees fail, so that one goes
     * first. The rest follow this long after it has gone on, or else after it has ended. */
    HEAD_START_MS = 1000,
    HEAD_START_ONCE_ENDED_MS = 100,
};

enum stage {
    STAGE_NO_FAILURE,
    STAGE_SETTLING,
    STAGE_GATHERING,
    STAGE_REPORTING,
    STAGE_OVER,
};

struct inquest {
    struct switchboard *switchboard;
    const struct watch_settings *settings;
    enum stage stage;
    int64_t began, last_change, deadline;
    struct crash crash;
    struct rank_set cored; /* the ranks that were asked for cores */
};

struct inquest *inquest_create(struct switchboard *switchboard, const char *run_directory,
                               const struct job *job, const struct watch_settings *settings)
{
    struct inquest *inquest = allocate(sizeof *inquest);
    inquest->switchboard = switchboard;
    inquest->settings = settings;
    inquest->crash.run_directory = run_directory;
    const char *batch_job = getenv("SLURM_JOB_ID");
    int64_t number = batch_job ? strtoll(batch_job, NULL, 10) : 0;
    inquest->crash.job_name =
        format_string("%" PRId64, number > 0 ? number : job->started_wall_ns / SECOND_NS);
    return inquest;
}

bool inquest_is_holding(const struct inquest *inquest)
{
    return inquest->stage != STAGE_NO_FAILURE && monotonic_ns() < inquest->deadline;
}

static int64_t ms_left(const struct inquest *inquest)
{
    int64_t left = inquest->deadline - monotonic_ns();
    return left > 0 ? left / MILLISECOND_NS : 0;
}

static void hold_rank(struct inquest *inquest, uint32_t rank, int64_t milliseconds)
{
    switchboard_send(inquest->switchboard, rank,
                     &(struct message){MESSAGE_HOLD, {milliseconds}, {0}});
}

static void hold_all(struct inquest *inquest)
{
    for (uint32_t rank = 0; rank < switchboard_rank_count(inquest->switchboard); rank++)
        hold_rank(inquest, rank, ms_left(inquest));
}

static void shorten_hold(struct inquest *inquest, int64_t milliseconds)
{
    if (ms_left(inquest) <= milliseconds)
        return;
    inquest->deadline = monotonic_ns() + milliseconds * MILLISECOND_NS;
    hold_all(inquest);
}

static void release(void *context, struct answers answers)
{
    struct inquest *inquest = context;
    answers_release(&answers);
    inquest->stage = STAGE_OVER;
    hold_rank(inquest, inquest->crash.casualties[0].rank, 0);
    shorten_hold(inquest, HEAD_START_MS);
}

/* Frees `lines`. */
static void tell(struct inquest *inquest, char *lines, inquiry_done *done)
{
    switchboard_tell(inquest->switchboard, inquest->crash.casualties[0].rank, lines, done, inquest);
    free(lines);
}

static void on_cores(void *context, struct answers answers)
{
    struct inquest *inquest = context;
    tell(inquest, crash_report_cores(&inquest->crash, &inquest->cored, &answers), release);
    answers_release(&answers);
}

static void on_stacks(void *context, struct answers answers)
{
    struct inquest *inquest = context;
    struct crash *crash = &inquest->crash;
    inquest->stage = STAGE_REPORTING;
    crash->survey.asked = switchboard_all_ranks(inquest->switchboard);
    answers_fill_survey(&answers, &crash->survey);
    answers_release(&answers);
    char *lines = crash_report_write(crash, inquest->settings->max_cores, &inquest->cored);
    /* Now, because the cores may take all the time that there is. */
    tell(inquest, lines, inquest->cored.range_count ? NULL : release);
    if (!inquest->cored.range_count)
        return;
    const struct snapshot *first = survey_find(&crash->survey, crash->casualties[0].rank);
    struct question question = {QUESTION_CORE, first->thread_count ? first->threads[0].tid : 0,
                                crash->job_name};
    switchboard_ask(inquest->switchboard, &question, &inquest->cored, ms_left(inquest), on_cores,
                    inquest);
}

static void gather(struct inquest *inquest)
{
    inquest->stage = STAGE_GATHERING;
    struct rank_set all = switchboard_all_ranks(inquest->switchboard);
    struct rank_set others = rank_set_without(&all, &inquest->crash.failed);
    int64_t wait_ms = ms_left(inquest) / 2;
    switchboard_ask(inquest->switchboard, &(struct question){QUESTION_HALT, SNAPSHOT_STACK, NULL},
                    &others, wait_ms < GATHERING_MAX_MS ? wait_ms : GATHERING_MAX_MS, on_stacks,
                    inquest);
    rank_set_release(&others);
    rank_set_release(&all);
    switchboard_tick(inquest->switchboard); /* there may be nobody to ask */
}

void inquest_tick(struct inquest *inquest)
{
    if (inquest->stage != STAGE_SETTLING)
        return;
    int64_t now = monotonic_ns(), waited = now - inquest->began;
    uint32_t count = switchboard_rank_count(inquest->switchboard);
    bool has_settled = now - inquest->last_change >= SETTLED_NS &&
                       switchboard_joined_count(inquest->switchboard) == count;
    if (has_settled || rank_set_size(&inquest->crash.failed) == count ||
        waited >= SETTLING_MAX_NS || waited >= (inquest->deadline - inquest->began) / 4)
        gather(inquest);
}

void inquest_note_join(struct inquest *inquest, uint32_t rank)
{
    inquest->last_change = monotonic_ns();
    if (inquest->stage != STAGE_NO_FAILURE)
        hold_rank(inquest, rank, ms_left(inquest));
}

void inquest_note_failure(struct inquest *inquest, uint32_t rank, const struct message *message)
{
    if (inquest->stage > STAGE_GATHERING)
        return;
    if (!crash_add_casualty(&inquest->crash, rank, message)) {
        hold_rank(inquest, rank, 0);
        return;
    }
    inquest->last_change = monotonic_ns();
    if (inquest->stage == STAGE_NO_FAILURE) {
        inquest->stage = STAGE_SETTLING;
        inquest->began = inquest->last_change;
        inquest->deadline =
            inquest->began + (int64_t)(inquest->settings->crash_timeout_s * SECOND_NS);
        hold_all(inquest);
    }
    inquest_tick(inquest);
}

void inquest_note_end(struct inquest *inquest, uint32_t rank)
{
    if (inquest->stage == STAGE_OVER && rank == inquest->crash.casualties[0].rank)
        shorten_hold(inquest, HEAD_START_ONCE_ENDED_MS);
}

void inquest_destroy(struct inquest *inquest)
{
    if (inquest->stage == STAGE_SETTLING || inquest->stage == STAGE_GATHERING) {
        inquest->crash.survey.asked = switchboard_all_ranks(inquest->switchboard);
        free(crash_report_write(&inquest->crash, 0, &inquest->cored));
    }
    rank_set_release(&inquest->cored);
    crash_release(&inquest->crash);
    free(inquest);
}
