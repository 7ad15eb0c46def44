/* What `lanltrace` does for the records once the job has ended. */
#include "aggregator/aggregator.h"
#include "aggregator/live/query_client.h"
#include "common/base/clock.h"
#include "common/format/job.h"
#include "common/wire/spool.h"

enum {
    BUSY_TRACER_SECONDS = 4,
};

int aggregator_collect_spools(const char *run_directory, struct error *error)
{
    struct job *job = job_load(run_directory, error);
    if (!job)
        return -1;
    int result = spool_collect(job->id, run_directory,
                               monotonic_ns() + BUSY_TRACER_SECONDS * SECOND_NS, error);
    job_destroy(job);
    return result;
}

int aggregator_settle(const char *run_directory, struct error *error)
{
    struct contact contact;
    if (contact_load(&contact, run_directory)) {
        query_client_await_end(&contact);
        contact_withdraw(run_directory);
    }
    return aggregator_collect_spools(run_directory, error);
}
