#include "replay/order/track.h"

#include <stdlib.h>

#include "common/base/memory.h"

enum {
    AWAITED_MAX = 1024,
    /* A thread that goes on within this part of its pause seems to have been waiting. */
    HANDOFF_PART = 8,
};

struct track *track_create(struct tracks *tracks, uint32_t place, struct track *process)
{
    struct track *track = allocate(sizeof *track);
    track->tracks = tracks;
    track->last.track = tracks->count;
    track->writer.entry.place = place;
    track->writer.entry.process = process ? process->writer.entry.process : tracks->count;
    if (process)
        process->writer.entry.next_thread = tracks->count;
    ARRAY_APPEND(tracks->all, tracks->count, track);
    return track;
}

void track_wait(struct track *track, struct mark mark, enum waiting waiting, int64_t now)
{
    if (!mark.count || mark.track == track->last.track)
        return;
    bool is_cause = waiting == FOR_CAUSE ||
                    (waiting == FOR_INPUT && mark.end > track->ready && mark.end <= now &&
                     now - mark.end <= (now - track->ready) / HANDOFF_PART);
    if (is_cause && mark.end > track->ready) {
        int64_t waited = mark.end - track->ready;
        track->discount -= waited < track->discount ? waited : track->discount;
        track->ready = mark.end;
    } else if ((uintptr_t)int_map_get(&track->awaited, mark.track) >= mark.count) {
        return;
    }
    if (track->awaited.count == AWAITED_MAX)
        int_map_clear(&track->awaited, NULL);
    int_map_put(&track->awaited, mark.track, (void *)(uintptr_t)mark.count);
    plan_writer_add(track->tracks->writer, &track->writer,
                    &(struct step){DO_WAIT, .start = track->writer.start, .slot = mark.track,
                                   .offset = (int64_t)mark.count,
                                   .flags = is_cause ? WAIT_IS_CAUSE : 0});
}

void track_discount(struct track *track, int64_t ns, int64_t until)
{
    int64_t room = until - track->ready - track->discount;
    if (room > 0)
        track->discount += room > ns ? ns : room;
}

struct mark track_add(struct track *track, struct step *step, struct interval span)
{
    int64_t pause = span.first - track->ready - track->discount;
    step->think = pause > 0 && !track->tracks->drops_computing ? pause : 0;
    track->discount = 0;
    step->start = span.first;
    plan_writer_add(track->tracks->writer, &track->writer, step);
    track->ready = span.last > track->ready ? span.last : track->ready;
    track->last.count++;
    track->last.end = track->ready;
    return track->last;
}

struct mark track_add_moment(struct track *track, int64_t time)
{
    return track_add(track, &(struct step){.action = DO_NOTHING}, (struct interval){time, time});
}

void track_rest(struct track *track)
{
    plan_writer_flush(track->tracks->writer, &track->writer);
    int_map_clear(&track->awaited, NULL);
}

void tracks_finish(struct tracks *tracks, struct plan_header *header)
{
    struct plan_track *entries = allocate(tracks->count * sizeof *entries);
    for (size_t i = 0; i < tracks->count; i++) {
        track_rest(tracks->all[i]);
        entries[i] = tracks->all[i]->writer.entry;
        free(tracks->all[i]);
    }
    header->track_count = tracks->count;
    header->tracks_at =
        plan_writer_append(tracks->writer, entries, tracks->count * sizeof *entries);
    free(entries);
    free(tracks->all);
}
