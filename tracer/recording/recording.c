#include "tracer/recording/recording.h"

void recording_drain(struct recording *recording)
{
    const struct traced_rank *rank = recording->rank;
    recording->now =
        rank->library ? library_drain(rank->library) : fast_path_drain(rank->fast_path);
}

void recording_report_counts(struct recording *recording)
{
    fast_path_take_counts(recording->rank->fast_path);
    library_report_counts(recording->rank->library);
    FOR_EACH_PROCESS (process, recording->rank)
        account_report(&process->account, recording->journal, recording->now);
}

void recording_flush(struct recording *recording)
{
    journal_begin_calls_before(recording->journal, INT64_MAX);
    outlet_flush(recording->outlet);
}
