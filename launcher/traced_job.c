/* A job that runs under lanltrace: its own tracers take the snapshots. */
#include <stdlib.h>

#include "common/memory.h"
#include "launcher/snapshot_source.h"
#include "reports/live/inquirer.h"

struct traced_job {
    struct snapshot_source source;
    struct inquirer *inquirer;
};

static int ask(struct snapshot_source *source, const struct snapshot_request *request,
               struct survey *survey, struct error *error)
{
    struct traced_job *job = (struct traced_job *)source;
    struct question question = {QUESTION_SNAPSHOT, request->parts, NULL};
    if (request->signal)
        question = (struct question){QUESTION_SIGNAL, request->signal, NULL};
    struct answers answers = {0};
    int result = inquirer_ask(job->inquirer, &question, &survey->asked, request->timeout_ms,
                              &answers, error);
    answers_fill_survey(&answers, survey);
    answers_release(&answers);
    return result;
}

static void close_job(struct snapshot_source *source)
{
    struct traced_job *job = (struct traced_job *)source;
    inquirer_close(job->inquirer);
    rank_set_release(&source->ranks);
    free(job);
}

struct snapshot_source *snapshot_source_of_run(const char *run_directory, int timeout_ms,
                                               struct error *error)
{
    struct inquirer *inquirer = inquirer_open(run_directory, timeout_ms, error);
    if (!inquirer)
        return NULL;
    struct traced_job *job = allocate(sizeof *job);
    *job = (struct traced_job){{.ask = ask, .close = close_job}, inquirer};
    rank_set_add_range(&job->source.ranks, 0, inquirer_rank_count(inquirer) - 1);
    return &job->source;
}
