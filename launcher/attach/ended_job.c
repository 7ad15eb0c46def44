/* A job that is over: its tracers' last looks stand in for their answers. */
#include <stdlib.h>

#include "common/base/memory.h"
#include "launcher/attach/snapshot_source.h"
#include "reports/ending/cause.h"

struct ended_job {
    struct snapshot_source source;
    struct survey survey;
};

static int ask(struct snapshot_source *source, const struct snapshot_request *request,
               struct survey *survey, struct error *error)
{
    (void)error;
    const struct survey *stored = &((struct ended_job *)source)->survey;
    survey->is_of_ended_job = true;
    survey->job_size = stored->job_size;
    for (size_t i = 0; i < stored->count; i++) {
        if (!rank_set_has(&survey->asked, stored->snapshots[i]->rank))
            continue;
        struct text bytes = snapshot_encode(stored->snapshots[i]);
        struct snapshot *copy = snapshot_decode(bytes);
        free((char *)bytes.data);
        if (!copy)
            continue;
        snapshot_keep_parts(copy, request->parts);
        survey_add(survey, copy);
    }
    return 0;
}

static void close_job(struct snapshot_source *source)
{
    survey_release(&((struct ended_job *)source)->survey);
    rank_set_release(&source->ranks);
    free(source->run_directory);
    free(source);
}

struct snapshot_source *snapshot_source_of_ending(const char *run_directory)
{
    struct run *run = run_open(run_directory, &(struct error){""});
    if (!run)
        return NULL;
    struct last_look_list looks = last_looks_read(run, false);
    cause_find(run, &looks);
    struct ended_job *job = allocate(sizeof *job);
    *job = (struct ended_job){
        {.run_directory = copy_string(run_directory), .ask = ask, .close = close_job},
        last_looks_survey(run, &looks)};
    job->source.ranks = rank_set_without(&job->survey.asked, &(struct rank_set){0});
    last_looks_release(&looks);
    run_close(run);
    if (job->survey.count)
        return &job->source;
    close_job(&job->source);
    return NULL;
}
