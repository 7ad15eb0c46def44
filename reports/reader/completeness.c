#include "reports/reader/completeness.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/quote.h"
#include "reports/reader/rank_list.h"
#include "reports/reader/stored_records.h"

struct losses {
    struct rank_list absent, cut_off, with_daemon, with_lost_frames, with_gaps;
    uint64_t lost_frames, dropped_calls;
    bool more_dropped; /* a gap of unknown size */
    char *gap_cause;   /* the first one */
};

bool stream_is_whole(const struct stream *stream)
{
    return stream->kinds & KIND(RECORD_STREAM_END) && !(stream->kinds & KIND(RECORD_GAP)) &&
           !stream->lost_frames;
}

/* A tracer lives as long as any descendant of its rank, so its stream is rightly open if the
 * launcher's process has ended and another has not. */
static bool left_a_daemon(const struct run *run, const struct stream *stream)
{
    struct stored_records records = {.run = run,
                                     .stream = stream,
                                     .kinds =
                                         KIND(RECORD_PROCESS_START) | KIND(RECORD_PROCESS_END)};
    int64_t alive = 0, first_process = 0;
    bool first_ended = false;
    for (const struct record *record; (record = stored_records_next(&records));) {
        bool starts = record->kind == RECORD_PROCESS_START;
        alive += starts ? 1 : -1;
        if (starts && !record->process_start.parent && !first_process)
            first_process = record->process;
        first_ended |= !starts && record->process == first_process;
    }
    return first_ended && alive > 0;
}

static void count_gaps(const struct run *run, const struct stream *stream, struct losses *losses)
{
    struct stored_records records = {.run = run, .stream = stream, .kinds = KIND(RECORD_GAP)};
    for (const struct record *record; (record = stored_records_next(&records));) {
        rank_list_add(&losses->with_gaps, stream->rank);
        if (record->gap.calls < 0)
            losses->more_dropped = true;
        else
            losses->dropped_calls += record->gap.calls;
        if (!losses->gap_cause)
            losses->gap_cause = escape_controls(record->gap.cause);
    }
}

static void find_losses(const struct run *run, struct losses *losses)
{
    uint64_t next_rank = 0;
    for (size_t i = 0; i < run->stream_count; i++) {
        const struct stream *stream = run->streams[i];
        if (stream->rank > next_rank)
            rank_list_add_range(&losses->absent, next_rank, stream->rank - 1);
        next_rank = (uint64_t)stream->rank + 1;
        if (stream->lost_frames)
            rank_list_add(&losses->with_lost_frames, stream->rank);
        losses->lost_frames += stream->lost_frames;
        if (stream->kinds & KIND(RECORD_GAP))
            count_gaps(run, stream, losses);
        if (!(stream->kinds & KIND(RECORD_STREAM_END)))
            rank_list_add(left_a_daemon(run, stream) ? &losses->with_daemon : &losses->cut_off,
                          stream->rank);
    }
    if (next_rank < run->job_size)
        rank_list_add_range(&losses->absent, next_rank, run->job_size - 1);
}

static void remark_on(struct remarks *remarks, const struct rank_list *ranks, char *what)
{
    if (ranks->count) {
        struct rank_phrase phrase = rank_list_phrase(ranks);
        remarks_add(remarks, format_string("%s: %s", phrase.text, what));
    }
    free(what);
}

static void describe_losses(const struct losses *losses, struct remarks *missing)
{
    remark_on(missing, &losses->absent,
              copy_string("no records arrived; any that wait in another host's spool are "
                          "collected by `lanltrace finish` on that host"));
    remark_on(missing, &losses->cut_off,
              copy_string("the records stop before the rank's end: it is still running, its "
                          "tracer was killed, or the last records were lost"));
    remark_on(missing, &losses->with_lost_frames,
              format_string("%" PRIu64 " %s of records lost", losses->lost_frames,
                            losses->lost_frames == 1 ? "frame" : "frames"));
    const char *cause = losses->gap_cause ? losses->gap_cause : "";
    remark_on(missing, &losses->with_gaps,
              losses->more_dropped && !losses->dropped_calls
                  ? format_string("an unknown number of calls dropped: %s", cause)
                  : format_string("%s%" PRIu64 " %s dropped: %s",
                                  losses->more_dropped ? "at least " : "", losses->dropped_calls,
                                  losses->dropped_calls == 1 ? "call" : "calls", cause));
}

static void describe_damage(const struct damage *damage, struct remarks *remarks)
{
    remarks_add_copies(remarks, &damage->places);
    if (damage->count > damage->places.count)
        remarks_add(remarks, format_string("the records are damaged in %" PRIu64 " more places",
                                           damage->count - damage->places.count));
}

void completeness_assess(const struct run *run, struct completeness *completeness)
{
    *completeness = (struct completeness){0};
    struct remarks *missing = &completeness->missing, *harmless = &completeness->harmless;
    struct losses losses = {0};
    find_losses(run, &losses);
    if (!run->stream_count)
        remarks_add(missing, copy_string("no rank left any records"));
    describe_losses(&losses, missing);
    remark_on(harmless, &losses.with_daemon,
              copy_string("a process was left running; what it does after the job is not shown"));

    /* With every rank here to its end, a frame that a killed writer left half written was sent
     * again, and a job whose end nobody saw has nothing more to add. */
    const struct damage *damage = frame_store_damage(run->store);
    bool all_here = !missing->count && run->job_size;
    describe_damage(damage, all_here && damage->count == damage->cut_ends ? harmless : missing);
    remarks_add_copies(harmless, &run->clock_damage);
    if (!run->job->ended_wall_ns)
        remarks_add(all_here ? harmless : missing,
                    copy_string("the job's end was not recorded, so its exit status is unknown"));
    free(losses.gap_cause);
}

void completeness_release(struct completeness *completeness)
{
    remarks_release(&completeness->missing);
    remarks_release(&completeness->harmless);
}
