/* Slurm ends a step by sending SIGKILL to all its processes at once, tracers included, and what a
 * tracer has not yet sent is lost. So once that is known to be coming, every call stops, and a
 * thread runs on only when all records are stored, in a frame that ends the stream. Whenever the
 * signal comes, the latest such frame tells the truth. */
#include <stdlib.h>

#include "common/base/clock.h"
#include "tracer/recording/recording.h"

/* The signal may never come: under `srun --mpi=none`, MPI_Abort ends one task alone. */
#define LOCKSTEP_NS (30 * SECOND_NS)

void lockstep_begin(struct recording *recording)
{
    if (recording->lockstep_until || !recording->rank->pid || !getenv("SLURM_STEP_ID"))
        return;
    FOR_EACH_THREAD (thread, recording->rank)
        fast_thread_force_stop(&thread->fast, true);
    recording_drain(recording);
    recording->lockstep_until = recording->now + LOCKSTEP_NS;

    const struct process *process = int_map_next(&recording->rank->processes, &(size_t){0});
    if (process)
        blind_spots_note(&recording->rank->observer->blind_spots, &process->account, NOTE_LOCKSTEP,
                         text_of(NULL));
    recording_report_counts(recording);
    outlet_end_every_frame(recording->outlet, true);
    lockstep_store(recording);
}

void lockstep_store(struct recording *recording)
{
    journal_begin_calls_before(recording->journal, INT64_MAX);
    /* Only a further frame takes the latest end back, so this goes on until there is one. */
    bool is_over =
        recording->now > recording->lockstep_until && outlet_has_unsent(recording->outlet);
    outlet_end_every_frame(recording->outlet, !is_over);
    outlet_flush(recording->outlet);
    sender_await_stored(recording->sender, recording->lockstep_until + LOCKSTEP_NS);
    if (is_over)
        recording->lockstep_until = 0;
}
