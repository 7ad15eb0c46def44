#include "tracer/live/last_look.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "tracer/inspect/process_status.h"
#include "tracer/live/live.h"
#include "tracer/live/sample.h"
#include "tracer/threads/program.h"

/* Batch systems leave a job some minutes between their warning and the kill. */
#define AFTERMATH_NS (300 * SECOND_NS)

enum {
    THREADS_MAX = 16 /* of a process with more, only the first is looked at */
};

static unsigned parts_for(const struct process *process, enum look_reason reason, bool is_urgent)
{
    if (reason == LOOK_FINALIZE)
        return SNAPSHOT_QUEUES;
    return SNAPSHOT_STACK | SNAPSHOT_QUEUES | SNAPSHOT_LIKELY_VARIABLES |
           (is_urgent || process->thread_count > THREADS_MAX ? 0 : SNAPSHOT_ALL_THREADS);
}

struct look look_take(struct live *live, const struct process *process, enum look_reason reason,
                      const struct lead_thread *lead, bool is_urgent)
{
    const struct account *account = &process->account;
    struct look look = {.record = account_record(account, RECORD_LAST_LOOK, account->pid, 0)};
    int64_t start = monotonic_ns();
    look.is_of_mpi = process->has_started_mpi;
    look.record.last_look.reason = reason;
    look.record.last_look.taken_at = live->recording->now;
    look.record.last_look.flags = process->runs_mpi ? LOOK_MPI_IS_RUNNING : 0;
    look.record.last_look.peak_bytes = process_peak_bytes(account->pid);
    if (look.record.last_look.peak_bytes == UNKNOWN)
        look.record.last_look.peak_bytes = process->peak_bytes;
    if (reason != LOOK_WITHDRAWN && (live->looks.wants_stacks || reason == LOOK_FINALIZE))
        look.snapshot =
            sample_process(live->rank, process, parts_for(process, reason, is_urgent), lead);
    live->looks.capture_ns = monotonic_ns() - start;
    return look;
}

void look_write(struct live *live, struct look look)
{
    /* As the stream's own: the process may have ended. Time 0 takes that of the record before. */
    struct record piece = {.kind = RECORD_SNAPSHOT};
    for (size_t at = 0; at < look.snapshot.size; at += RECORD_TEXT_MAX) {
        size_t left = look.snapshot.size - at;
        piece.snapshot.bytes =
            (struct text){look.snapshot.data + at, left < RECORD_TEXT_MAX ? left : RECORD_TEXT_MAX};
        journal_add(live->recording->journal, &piece);
    }
    journal_add(live->recording->journal, &look.record);
    free((char *)look.snapshot.data);
    live->looks.reason = look.record.last_look.reason;
    live->looks.written_at = live->recording->now;
    if (live->looks.reason != LOOK_FINALIZE)
        recording_flush(live->recording);
}

bool look_has_explained(const struct live *live)
{
    const struct last_looks *looks = &live->looks;
    return looks->reason >= LOOK_EXIT && looks->reason <= LOOK_HANG &&
           live->recording->now - looks->written_at < AFTERMATH_NS;
}

void look_at_rank(struct live *live, enum look_reason reason, int64_t detail)
{
    const struct process *process = live->rank->app_has_started ? rank_program(live->rank) : NULL;
    if (!process || look_has_explained(live))
        return;
    struct look look = look_take(live, process, reason, NULL, false);
    look.record.last_look.detail = detail;
    look_write(live, look);
}
