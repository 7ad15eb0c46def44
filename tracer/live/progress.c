#include "tracer/live/progress.h"

#include <signal.h>

#include "common/base/clock.h"

#define GRACE_NS (10 * SECOND_NS)

static void signal_all(const struct traced_rank *rank, int signal)
{
    FOR_EACH_PROCESS (process, rank)
        kill(process->account.pid, signal);
}

void progress_report(struct live *live)
{
    if (live->kill_at && live->recording->now > live->kill_at)
        signal_all(live->rank, SIGKILL);
    if (!live->watches_progress)
        return;
    library_note_progress(live->rank->library);
    bool has_mpi = false, mpi_moved = live->rank->ended_progress & PROGRESS_OF_MPI;
    bool any_moved = live->rank->ended_progress;
    live->rank->ended_progress = 0;
    FOR_EACH_PROCESS (process, live->rank) {
        has_mpi |= process->runs_mpi;
        mpi_moved |= process->account.has_progressed && process->is_under_mpi;
        any_moved |= process->account.has_progressed;
        process->account.has_progressed = false;
    }
    if (has_mpi || any_moved)
        sender_post(live->recording->sender,
                    &(struct message){MESSAGE_PROGRESS, {has_mpi, mpi_moved, any_moved}, {0}});
}

void progress_end_rank(struct live *live, int64_t timeout_ms)
{
    look_at_rank(live, LOOK_HANG, timeout_ms);
    signal_all(live->rank, SIGTERM);
    signal_all(live->rank, SIGCONT);
    live->kill_at = live->recording->now + GRACE_NS;
}
