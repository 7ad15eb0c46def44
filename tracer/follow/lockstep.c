/* Slurm ends a step by sending SIGKILL to all its processes at once, tracers included, and what a
 * tracer has not yet sent is lost. So once that is known to be coming, every call stops, and a
 * thread runs on only when all records are stored, in a frame that ends the stream. Whenever the
 * signal comes, the latest such frame tells the truth. */
#include <stdlib.h>

#include "common/base/clock.h"
#include "tracer/follow/tracer.h"

/* The signal may never come: under `srun --mpi=none`, MPI_Abort ends one task alone. */
#define LOCKSTEP_NS (30 * SECOND_NS)

void lockstep_begin(struct tracer *tracer)
{
    if (tracer->lockstep_until || !tracer->rank_pid || !getenv("SLURM_STEP_ID"))
        return;
    size_t cursor = 0;
    for (struct thread *thread; (thread = int_map_next(&tracer->threads, &cursor));)
        fast_thread_force_stop(&thread->fast, true);
    tracer_drain(tracer);
    tracer->lockstep_until = tracer->now + LOCKSTEP_NS;

    cursor = 0;
    const struct process *process = int_map_next(&tracer->processes, &cursor);
    if (process)
        blind_spots_note(&tracer->observer->blind_spots, &process->account, NOTE_LOCKSTEP,
                         text_of(NULL));
    tracer_report_counts(tracer);
    outlet_end_every_frame(tracer->outlet, true);
    lockstep_store(tracer);
}

void lockstep_store(struct tracer *tracer)
{
    journal_begin_calls_before(tracer->journal, INT64_MAX);
    /* Only a further frame takes the latest end back, so this goes on until there is one. */
    bool is_over = tracer->now > tracer->lockstep_until && outlet_has_unsent(tracer->outlet);
    outlet_end_every_frame(tracer->outlet, !is_over);
    outlet_flush(tracer->outlet);
    sender_await_stored(tracer->sender, tracer->lockstep_until + LOCKSTEP_NS);
    if (is_over)
        tracer->lockstep_until = 0;
}
