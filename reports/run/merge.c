#include "reports/run/merge.h"

#include <stdlib.h>

#include "common/memory.h"
#include "reports/run/cursor.h"

struct source {
    struct cursor *cursor;
    struct event event; /* has no record before the stream's turn first comes, or once given out */
};

struct turn {
    int64_t time;
    size_t source;
};

struct merge {
    const struct run *run;
    struct source *sources;
    struct turn *heap;
    size_t waiting;
    uint64_t frames_done;
    struct event given;
};

static bool comes_before(struct turn a, struct turn b)
{
    return a.time < b.time || (a.time == b.time && a.source < b.source);
}

static void sift_down(struct merge *merge, size_t at)
{
    struct turn *heap = merge->heap, moved = heap[at];
    for (size_t child; (child = 2 * at + 1) < merge->waiting; at = child) {
        child += child + 1 < merge->waiting && comes_before(heap[child + 1], heap[child]);
        if (!comes_before(heap[child], moved))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

struct merge *merge_create(const struct run *run, uint32_t kinds)
{
    struct merge *merge = allocate(sizeof *merge);
    merge->run = run;
    merge->waiting = run->stream_count;
    merge->sources = allocate(run->stream_count * sizeof *merge->sources);
    merge->heap = allocate(run->stream_count * sizeof *merge->heap);
    for (size_t i = run->stream_count; i-- > 0;) {
        const struct stream *stream = run->streams[i];
        merge->sources[i] = (struct source){cursor_create(run, stream, kinds), {.stream = stream}};
        merge->heap[i] = (struct turn){run_time(run, stream, stream->first_time), i};
        sift_down(merge, i);
    }
    return merge;
}

void merge_destroy(struct merge *merge)
{
    if (!merge)
        return;
    for (size_t i = 0; i < merge->run->stream_count; i++)
        cursor_destroy(merge->sources[i].cursor);
    free(merge->sources);
    free(merge->heap);
    free(merge);
}

static void advance_first(struct merge *merge, struct source *source)
{
    struct event *event = &source->event;
    merge->frames_done -= cursor_frames_done(source->cursor);
    event->record = cursor_next(source->cursor);
    merge->frames_done += cursor_frames_done(source->cursor);
    if (event->record) {
        event->time = run_time(merge->run, event->stream, event->record->time);
        merge->heap[0].time = event->time;
    } else {
        merge->heap[0] = merge->heap[--merge->waiting];
    }
    sift_down(merge, 0);
}

const struct event *merge_next(struct merge *merge)
{
    while (merge->waiting) {
        struct source *source = &merge->sources[merge->heap[0].source];
        if (source->event.record) {
            merge->given = source->event;
            source->event.record = NULL;
            return &merge->given;
        }
        advance_first(merge, source);
    }
    return NULL;
}

uint64_t merge_frames_done(const struct merge *merge)
{
    return merge->frames_done;
}
