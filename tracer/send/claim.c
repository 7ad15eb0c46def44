#include "tracer/send/claim.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/format/job.h"
#include "common/format/run_directory.h"

static int create_run(const char *run_directory, struct job *job, char job_id[JOB_ID_SIZE],
                      struct error *error)
{
    if (run_directory_create(run_directory, error) < 0)
        return -1;
    if (*job_id) {
        free(job->id);
        job->id = copy_string(job_id);
    }
    snprintf(job_id, JOB_ID_SIZE, "%s", job->id);
    return job_save(job, run_directory, error);
}

static int refuse_stale_run(const char *run_directory, const char *job_id, struct error *error)
{
    struct job *job = job_load(run_directory, error);
    bool stale = job && (*job_id ? strcmp(job->id, job_id) != 0 : job->ended_wall_ns != 0);
    job_destroy(job);
    if (!stale)
        return 0;
    return error_set(error,
                     "run directory %s is not empty: it holds another job; remove it, or name a "
                     "new one with -o",
                     run_directory);
}

int claim_run(const char *run_directory, struct job *job, struct rank rank,
              char job_id[JOB_ID_SIZE], struct error *error)
{
    if (rank.count == 1)
        *job_id = '\0';
    if (rank.number == 0)
        return create_run(run_directory, job, job_id, error);
    if (run_directory_refuse_foreign(run_directory, error) < 0)
        return -1;
    return refuse_stale_run(run_directory, job_id, error);
}

int claim_run_again(const char *run_directory, bool reopens, char job_id[JOB_ID_SIZE],
                    struct error *error)
{
    run_directory_refresh(run_directory);
    struct job *job = job_load(run_directory, error);
    if (!job)
        return -1;
    snprintf(job_id, JOB_ID_SIZE, "%s", job->id);
    job->ended_wall_ns = 0;
    int result = reopens ? job_save(job, run_directory, error) : 0;
    job_destroy(job);
    return result;
}
