/* A job that runs under lanltrace: its own tracers take the snapshots. */
#include <stdlib.h>

#include "aggregator/live/query_client.h"
#include "common/base/memory.h"
#include "launcher/attach/snapshot_source.h"

struct traced_job {
    struct snapshot_source source;
    struct query_client *client;
};

static int ask(struct snapshot_source *source, const struct snapshot_request *request,
               struct survey *survey, struct error *error)
{
    struct traced_job *job = (struct traced_job *)source;
    struct question question = {QUESTION_SNAPSHOT, request->parts, NULL};
    if (request->signal)
        question = (struct question){QUESTION_SIGNAL, request->signal, NULL};
    struct answers answers = {0};
    int result = query_client_ask(job->client, &question, &survey->asked, request->timeout_ms,
                                  &answers, error);
    answers_fill_survey(&answers, survey);
    answers_release(&answers);
    return result;
}

static void close_job(struct snapshot_source *source)
{
    struct traced_job *job = (struct traced_job *)source;
    query_client_close(job->client);
    rank_set_release(&source->ranks);
    free(source->run_directory);
    free(job);
}

struct snapshot_source *snapshot_source_of_run(const char *run_directory, int timeout_ms,
                                               struct error *error)
{
    struct query_client *client = query_client_open(run_directory, timeout_ms, error);
    if (!client)
        return NULL;
    struct traced_job *job = allocate(sizeof *job);
    *job = (struct traced_job){
        {.run_directory = copy_string(run_directory), .ask = ask, .close = close_job}, client};
    job->source.ranks = rank_set_without(query_client_ranks(client), &(struct rank_set){0});
    return &job->source;
}
