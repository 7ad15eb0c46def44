#include "aggregator/live/hang_watch.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/quote.h"
#include "common/base/whole_file.h"
#include "common/format/record.h"
#include "reports/stacks/render.h"

/* A tracer sends what it has four times a second. */
#define DELIVERY_NS (SECOND_NS / 2)
/* A longer gap between ticks means that we stood still too, as in a suspended job. */
#define TICK_MAX_NS SECOND_NS
#define MPI_MEMORY_NS (2 * SECOND_NS)

enum {
    ANSWER_MS = 10000,
};

/* Reading debug information can take seconds, and the loop must go on storing frames. */
struct hang_report {
    uv_work_t work;
    struct hang_watch *watch; /* NULL once that is released; not for the worker */
    const char *run_directory;
    struct survey survey;
    char *path;
    bool is_first;
    struct buffer lines; /* for the user */
};

void hang_watch_release(struct hang_watch *watch)
{
    if (watch->report)
        watch->report->watch = NULL;
}

/* While MPI runs, the script that watches it or prints beside it proves nothing. */
void hang_watch_hear(struct hang_watch *watch, const struct message *message)
{
    int64_t now = monotonic_ns();
    if (message->values[0])
        watch->mpi_seen_at = now;
    if (message->values[now - watch->mpi_seen_at < MPI_MEMORY_NS ? 1 : 2]) {
        watch->quiet_ns = 0;
        watch->has_reported = false;
    }
}

/* Only the first report is printed whole: a job that computes between its outputs gives many. */
static void write_report(uv_work_t *work)
{
    struct hang_report *report = work->data;
    struct symbolizer *symbolizer = symbolizer_create(report->run_directory);
    struct stack_tree *tree = stack_tree_create(TREE_LINES);
    struct buffer text = {0}, *lines = &report->lines;
    stack_tree_add(tree, symbolizer, &report->survey);
    put_full_report(&text, symbolizer, &report->survey, tree);
    struct error error;
    bool is_saved = replace_whole_file(report->path, text.data, text.size, 0600, &error) == 0;
    if (report->is_first || !is_saved)
        put_bytes(lines, text.data, text.size);
    put_string(lines, is_saved ? "lanltrace: the report is in " : "lanltrace: ");
    put_sentence(lines, text_of(is_saved ? report->path : error.text));
    put_char(lines, '\n');
    buffer_release(&text);
    stack_tree_destroy(tree);
    symbolizer_destroy(symbolizer);
}

static void ignore_answers(void *context, struct answers answers)
{
    (void)context;
    answers_release(&answers);
}

static void end_job(void *context, struct answers told)
{
    struct hang_watch *watch = context;
    answers_release(&told);
    if (!watch->has_reported) {
        router_tell(watch->router, watch->speaker,
                    "lanltrace: the job has moved again, and is left to go on\n", NULL, NULL);
        return;
    }
    struct rank_set ranks = router_all_ranks(watch->router);
    router_ask(watch->router,
               &(struct question){QUESTION_END, (int64_t)(watch->timeout_s * 1000), NULL}, &ranks,
               ANSWER_MS, ignore_answers, watch);
    rank_set_release(&ranks);
}

static void on_written(uv_work_t *work, int status)
{
    (void)status;
    struct hang_report *report = work->data;
    char *lines = buffer_take_string(&report->lines);
    if (report->watch) {
        report->watch->report = NULL;
        router_tell(report->watch->router, report->watch->speaker, lines,
                    report->watch->kills ? end_job : NULL, report->watch);
    }
    free(lines);
    free(report->path);
    survey_release(&report->survey);
    free(report);
}

static void on_snapshots(void *context, struct answers answers)
{
    struct hang_watch *watch = context;
    struct survey survey = {.asked = router_all_ranks(watch->router)};
    survey.job_size = rank_set_size(&survey.asked);
    answers_fill_survey(&answers, &survey);
    answers_release(&answers);
    size_t first = 0;
    while (first < survey.count && !survey.snapshots[first]->thread_count)
        first++;
    if (first == survey.count || watch->report) {
        survey_release(&survey);
        return;
    }
    struct hang_report *report = watch->report = allocate(sizeof *report);
    *report = (struct hang_report){.work.data = report,
                                   .run_directory = watch->run_directory,
                                   .watch = watch,
                                   .survey = survey,

                                   .is_first = ++watch->report_count == 1};
    watch->speaker = survey.snapshots[first]->rank;
    report->path =
        format_string("%s/hang-report.%u.txt", watch->run_directory, watch->report_count);
    put_format(&report->lines, "lanltrace: no rank has made progress for %g s; %s\n",
               watch->timeout_s, watch->kills ? "ending the job" : "the job goes on");
    uv_queue_work(watch->loop, &report->work, write_report, on_written);
}

void hang_watch_tick(struct hang_watch *watch, bool is_held)
{
    int64_t now = monotonic_ns(), gap = now - watch->last_tick;
    watch->last_tick = now;
    if (watch->timeout_s <= 0 || is_held || !router_has_ranks(watch->router)) {
        watch->quiet_ns = 0;
        return;
    }
    watch->quiet_ns += gap < TICK_MAX_NS ? gap : 0;
    if (watch->has_reported || watch->report ||
        watch->quiet_ns < (int64_t)(watch->timeout_s * SECOND_NS) + DELIVERY_NS)
        return;
    watch->has_reported = true;
    const struct question question = {
        QUESTION_SNAPSHOT,
        SNAPSHOT_STACK | SNAPSHOT_ALL_THREADS | SNAPSHOT_VARIABLES | SNAPSHOT_QUEUES, NULL};
    struct rank_set ranks = router_all_ranks(watch->router);
    router_ask(watch->router, &question, &ranks, ANSWER_MS, on_snapshots, watch);
    rank_set_release(&ranks);
}
