#include "aggregator/live/crash_collector.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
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

struct crash_collector {
    struct router *router;
    const struct watch_settings *settings;
    enum stage stage;
    int64_t began, last_change, deadline;
    struct crash crash;
    struct rank_set cored; /* the ranks that were asked for cores */
};

struct crash_collector *crash_collector_create(struct router *router, const char *run_directory,
                                               const struct job *job,
                                               const struct watch_settings *settings)
{
    struct crash_collector *collector = allocate(sizeof *collector);
    collector->router = router;
    collector->settings = settings;
    collector->crash.run_directory = run_directory;
    const char *batch_job = getenv("SLURM_JOB_ID");
    int64_t number = batch_job ? strtoll(batch_job, NULL, 10) : 0;
    collector->crash.job_name =
        format_string("%" PRId64, number > 0 ? number : job->started_wall_ns / SECOND_NS);
    return collector;
}

bool crash_collector_is_holding(const struct crash_collector *collector)
{
    return collector->stage != STAGE_NO_FAILURE && monotonic_ns() < collector->deadline;
}

static int64_t ms_left(const struct crash_collector *collector)
{
    int64_t left = collector->deadline - monotonic_ns();
    return left > 0 ? left / MILLISECOND_NS : 0;
}

static void hold_rank(struct crash_collector *collector, uint32_t rank, int64_t milliseconds)
{
    router_send(collector->router, rank, &(struct message){MESSAGE_HOLD, {milliseconds}, {0}});
}

static void hold_all(struct crash_collector *collector)
{
    router_send_to_all(collector->router,
                       &(struct message){MESSAGE_HOLD, {ms_left(collector)}, {0}});
}

static void shorten_hold(struct crash_collector *collector, int64_t milliseconds)
{
    if (ms_left(collector) <= milliseconds)
        return;
    collector->deadline = monotonic_ns() + milliseconds * MILLISECOND_NS;
    hold_all(collector);
}

static void release(void *context, struct answers answers)
{
    struct crash_collector *collector = context;
    answers_release(&answers);
    collector->stage = STAGE_OVER;
    hold_rank(collector, collector->crash.casualties[0].rank, 0);
    shorten_hold(collector, HEAD_START_MS);
}

/* Frees `lines`. */
static void tell(struct crash_collector *collector, char *lines, query_done *done)
{
    router_tell(collector->router, collector->crash.casualties[0].rank, lines, done, collector);
    free(lines);
}

static void on_cores(void *context, struct answers answers)
{
    struct crash_collector *collector = context;
    tell(collector, crash_report_cores(&collector->crash, &collector->cored, &answers), release);
    answers_release(&answers);
}

static void on_stacks(void *context, struct answers answers)
{
    struct crash_collector *collector = context;
    struct crash *crash = &collector->crash;
    collector->stage = STAGE_REPORTING;
    crash->survey.asked = router_all_ranks(collector->router);
    answers_fill_survey(&answers, &crash->survey);
    answers_release(&answers);
    char *lines = crash_report_write(crash, collector->settings->max_cores, &collector->cored);
    /* Now, because the cores may take all the time that there is. */
    tell(collector, lines, collector->cored.range_count ? NULL : release);
    if (!collector->cored.range_count)
        return;
    const struct snapshot *first = survey_find(&crash->survey, crash->casualties[0].rank);
    struct question question = {QUESTION_CORE, first->thread_count ? first->threads[0].tid : 0,
                                crash->job_name};
    router_ask(collector->router, &question, &collector->cored, ms_left(collector), on_cores,
               collector);
}

static void gather(struct crash_collector *collector)
{
    collector->stage = STAGE_GATHERING;
    struct rank_set all = router_all_ranks(collector->router);
    struct rank_set others = rank_set_without(&all, &collector->crash.failed);
    int64_t wait_ms = ms_left(collector) / 2;
    router_ask(
        collector->router,
        &(struct question){QUESTION_HALT,
                           SNAPSHOT_STACK | SNAPSHOT_LIKELY_VARIABLES | SNAPSHOT_QUEUES, NULL},
        &others, wait_ms < GATHERING_MAX_MS ? wait_ms : GATHERING_MAX_MS, on_stacks, collector);
    rank_set_release(&others);
    rank_set_release(&all);
    router_tick(collector->router); /* there may be nobody to ask */
}

void crash_collector_tick(struct crash_collector *collector)
{
    if (collector->stage != STAGE_SETTLING)
        return;
    int64_t now = monotonic_ns(), waited = now - collector->began;
    struct rank_set all = router_all_ranks(collector->router);
    uint64_t count = rank_set_size(&all);
    rank_set_release(&all);
    bool has_settled =
        now - collector->last_change >= SETTLED_NS && router_have_all_joined(collector->router);
    if (has_settled || rank_set_size(&collector->crash.failed) == count ||
        waited >= SETTLING_MAX_NS || waited >= (collector->deadline - collector->began) / 4)
        gather(collector);
}

void crash_collector_note_join(struct crash_collector *collector, uint32_t rank)
{
    collector->last_change = monotonic_ns();
    if (collector->stage != STAGE_NO_FAILURE)
        hold_rank(collector, rank, ms_left(collector));
}

void crash_collector_note_failure(struct crash_collector *collector, uint32_t rank,
                                  const struct message *message)
{
    if (collector->stage > STAGE_GATHERING)
        return;
    if (!crash_add_casualty(&collector->crash, rank, message)) {
        hold_rank(collector, rank, 0);
        return;
    }
    collector->last_change = monotonic_ns();
    if (collector->stage == STAGE_NO_FAILURE) {
        collector->stage = STAGE_SETTLING;
        collector->began = collector->last_change;
        collector->deadline =
            collector->began + (int64_t)(collector->settings->crash_timeout_s * SECOND_NS);
        hold_all(collector);
    }
    crash_collector_tick(collector);
}

void crash_collector_note_end(struct crash_collector *collector, uint32_t rank)
{
    if (collector->stage == STAGE_OVER && rank == collector->crash.casualties[0].rank)
        shorten_hold(collector, HEAD_START_ONCE_ENDED_MS);
}

void crash_collector_destroy(struct crash_collector *collector)
{
    if (collector->stage == STAGE_SETTLING || collector->stage == STAGE_GATHERING) {
        collector->crash.survey.asked = router_all_ranks(collector->router);
        free(crash_report_write(&collector->crash, 0, &collector->cored));
    }
    rank_set_release(&collector->cored);
    crash_release(&collector->crash);
    free(collector);
}
