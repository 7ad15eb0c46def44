#include "reports/reader/events.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "reports/reader/merge.h"
#include "reports/reader/private.h"
#include "reports/reader/transfer.h"

struct events {
    const struct run *run;
    struct event_query query;
    size_t next_stream, stream_limit;
    struct merge *merge;   /* in time order */
    struct cursor *cursor; /* by rank: of event.stream */
    struct event event;
    uint64_t frames_told;
};

/* Sets event.stream too. NULL after the last stream. */
static struct cursor *open_next_stream(struct events *events)
{
    const struct rank_set *ranks = events->query.ranks;
    if (events->next_stream == events->stream_limit)
        return NULL;
    const struct stream *stream = events->event.stream =
        run_stream(events->run, events->next_stream++);
    bool is_wanted = !ranks || !ranks->range_count || rank_set_has(ranks, stream->rank);
    return cursor_create(events->run, stream, is_wanted ? events->query.kinds : 0,
                         events->query.frames);
}

struct events *events_open(const struct run *run, const struct event_query *query)
{
    struct events *events = allocate(sizeof *events);
    *events = (struct events){.run = run,
                              .query = *query,
                              .next_stream = query->stream ? query->stream->index : 0,
                              .stream_limit =
                                  query->stream ? query->stream->index + 1 : run->size.streams};
    if (query->order == BY_RANK || events->stream_limit - events->next_stream < 2) {
        events->cursor = open_next_stream(events);
        return events;
    }
    events->merge = merge_create(run);
    for (struct cursor *cursor; (cursor = open_next_stream(events));)
        merge_add(events->merge, events->event.stream, cursor);
    return events;
}

static void tell_progress(struct events *events, uint64_t frames_done)
{
    if (frames_done > events->frames_told)
        progress_tell(&events->query.progress, events->frames_told = frames_done,
                      events->run->frame_count);
}

const struct event *events_next(struct events *events)
{
    if (events->merge) {
        const struct event *next = merge_next(events->merge);
        tell_progress(events, merge_frames_done(events->merge));
        return next;
    }
    struct event *event = &events->event;
    while (events->cursor && !(event->record = cursor_next(events->cursor))) {
        cursor_destroy(events->cursor);
        events->cursor = open_next_stream(events);
    }
    if (!events->cursor)
        return NULL;
    if (!events->query.needs_no_time)
        event->time = run_time(events->run, event->stream, event->record->time);
    tell_progress(events,
                  stored_of(event->stream)->frames_before + cursor_frames_done(events->cursor));
    return event;
}

void events_close(struct events *events)
{
    merge_destroy(events->merge);
    cursor_destroy(events->cursor);
    free(events);
}

int64_t event_time_after(const struct event *event, int64_t ns)
{
    const struct host_clock *clock = event->stream->host->clock;
    int64_t start = quantity(event->record->time);
    return quantity(event->time) + quantity(host_clock_correct(clock, start + quantity(ns)) -
                                            host_clock_correct(clock, start));
}
