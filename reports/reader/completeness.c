#include "reports/reader/completeness.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/quote.h"
#include "reports/reader/private.h"
#include "reports/reader/rank_list.h"
#include "reports/reader/stored_records.h"
#include "reports/reader/unseen.h"

struct losses {
    struct rank_list absent, absent_inner, cut_off, with_daemon, with_lost_frames, with_gaps;
    uint64_t lost_frames, dropped_calls;
    bool more_dropped; /* a gap of unknown size */
    char *gap_cause;   /* the first one */
};

uint64_t run_rejected_frames(const struct run *run)
{
    return frame_store_damage(run->store)->rejected;
}

const char *run_skipped_remark(const struct run *run)
{
#define SKIPPED(what) what " that this lanltrace does not know were skipped; a newer one reads them"
    static const char *const remarks[] = {[NEW_KINDS] = SKIPPED("kinds of record"),
                                          [NEW_FIELDS] = SKIPPED("fields of records"),
                                          [NEW_KINDS | NEW_FIELDS] =
                                              SKIPPED("kinds and fields of records")};
    unsigned skipped = frame_store_damage(run->store)->skipped;
    for (size_t i = 0; i < run->size.streams; i++) /* a frame of nothing else is never read */
        skipped |= run->streams[i]->kinds >> RECORD_KINDS ? NEW_KINDS : 0;
    return remarks[skipped];
}

bool stream_totals_are_true(const struct run *run, const struct stream *stream)
{
    const struct stored_stream *stored = stored_of(stream);
    uint32_t needed = KIND(RECORD_TOTALS) | KIND(RECORD_STREAM_END);
    return (stored->kinds & (needed | KIND(RECORD_GAP))) == needed && !stored->lost_frames &&
           !run_rejected_frames(run);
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

/* The ranks of its world that left nothing, from the stream before this one to the next. */
static void find_absent(const struct run *run, const struct stream *stream, struct losses *losses)
{
    uint32_t world = world_of(stream->rank);
    const struct stream *before = run_stream(run, stream->index - 1);
    const struct stream *after = run_stream(run, stream->index + 1);
    const char *origin = run_world(run, world)->origin;
    bool was_wrapped = !world || strcmp(origin, RESTART_ORIGIN) == 0;
    struct rank_list *absent = was_wrapped ? &losses->absent : &losses->absent_inner;
    uint64_t first =
        before && world_of(before->rank) == world ? before->rank + UINT64_C(1) : rank_id(world, 0);
    uint64_t end = rank_id(world, 0) + run_world(run, world)->size;
    if (first < stream->rank)
        rank_list_add_range(absent, first, stream->rank - 1);
    if ((!after || world_of(after->rank) != world) && stream->rank + UINT64_C(1) < end)
        rank_list_add_range(absent, stream->rank + 1, end - 1);
}

static void find_losses(const struct run *run, struct losses *losses)
{
    if (!run->worlds->ranks && run->size.streams + run->worlds->size)
        rank_list_add_range(&losses->absent, 0, run->worlds->size ? run->worlds->size - 1 : 0);
    for (size_t i = 0; i < run->size.streams; i++) {
        const struct stored_stream *stored = run->streams[i];
        const struct stream *stream = &stored->stream;
        find_absent(run, stream, losses);
        if (stored->lost_frames)
            rank_list_add(&losses->with_lost_frames, stream->rank);
        losses->lost_frames += stored->lost_frames;
        if (stored->kinds & KIND(RECORD_GAP))
            count_gaps(run, stream, losses);
        if (!(stored->kinds & KIND(RECORD_STREAM_END)))
            rank_list_add(left_a_daemon(run, stream) ? &losses->with_daemon : &losses->cut_off,
                          stream->rank);
    }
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
    remark_on(missing, &losses->absent_inner,
              copy_string("not traced: a launcher inside the job started them on other hosts, or "
                          "failed to; " INNER_LAUNCH_REMEDY));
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
    const struct damage *damage = frame_store_damage(run->store);
    *completeness = (struct completeness){.damaged_records = &damage->places,
                                          .damaged_clocks = &run->clock_damage};
    struct remarks *missing = &completeness->missing, *harmless = &completeness->harmless;
    struct losses losses = {0};
    find_losses(run, &losses);
    if (!run->size.streams)
        remarks_add(missing, copy_string("no rank left any records"));
    describe_losses(&losses, missing);
    unseen_describe(run, missing);
    if (run->size.streams && !run->worlds->size)
        remarks_add(harmless, copy_string("the launcher did not say how many ranks the job has, so "
                                          "any that are missing after the last would not show"));
    remark_on(harmless, &losses.with_daemon,
              copy_string("a process was left running; what it does after the job is not shown"));

    /* With every rank here to its end, a frame that a killed writer left half written was sent
     * again, and a job whose end nobody saw has nothing more to add. */
    bool all_here = !missing->count && run->size.job_size;
    describe_damage(damage, all_here && damage->count == damage->cut_ends ? harmless : missing);
    remarks_add_copies(harmless, &run->clock_damage);
    if (!run->job->ended_wall_ns)
        remarks_add(all_here ? harmless : missing,
                    copy_string("the job's end was not recorded, so its exit status is unknown"));
    if (run_skipped_remark(run))
        remarks_add(harmless, copy_string(run_skipped_remark(run)));
    free(losses.gap_cause);
}

void completeness_release(struct completeness *completeness)
{
    remarks_release(&completeness->missing);
    remarks_release(&completeness->harmless);
}
