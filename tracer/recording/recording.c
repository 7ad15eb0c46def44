#include "tracer/recording/recording.h"

#include "common/base/memory.h"
#include "tracer/events/output_copy.h"
#include "tracer/fast/watched_rings.h"

/* The rank must run on, so we go on following it, but keep no model of its files. */
static void give_up(const struct traced_rank *rank)
{
    rank->observer->has_given_up = true;
    FOR_EACH_THREAD (thread, rank)
        for (int fd = 0; thread->actor.files && fd < fd_table_limit(thread->actor.files); fd++)
            fd_table_install(thread->actor.files, fd, NULL);
}

void recording_drain(struct recording *recording)
{
    const struct traced_rank *rank = recording->rank;
    if (memory_has_run_short() && !rank->observer->has_given_up)
        give_up(rank);
    rings_forget_idle(rank->fast_path);
    recording->now =
        rank->library ? library_drain(rank->library) : fast_path_drain(rank->fast_path);
    output_flush(rank->observer);
}

void recording_report_counts(struct recording *recording)
{
    fast_path_take_counts(recording->rank->fast_path);
    observer_report_loss(recording->rank->observer);
    library_report_counts(recording->rank->library);
    FOR_EACH_PROCESS (process, recording->rank)
        account_report(&process->account, recording->journal, recording->now);
}

void recording_flush(struct recording *recording)
{
    journal_begin_calls_before(recording->journal, INT64_MAX);
    outlet_flush(recording->outlet);
}
