/* Each stream decodes a batch of events at a time, since going to another rank's decoder for every
 * one would miss the CPU's cache again and again. */
#include "reports/reader/merge.h"

#include <stdlib.h>

#include "common/base/buffer.h"
#include "common/base/memory.h"

enum {
    BATCH_BYTES = 8192,
    CACHE_LINE = 64,
    PREFETCHED_BYTES = 7 * CACHE_LINE,
};

/* A time above a stream's index, so that one comparison orders both. */
__extension__ typedef __int128 turn;
#define NO_TURN ((turn)INT64_MAX << 64 | UINT64_MAX)

struct item {
    struct event event;
    size_t size;       /* with the copy of its record, which follows */
    int64_t next_time; /* here, so that the next item need not be touched before its turn */
};

struct source {
    struct buffer batch; /* of items */
    size_t given;        /* bytes of it */
    const struct stream *stream;
    struct cursor *cursor;
    const struct record *left_over; /* read, but left for the next batch */
};

struct merge {
    const struct run *run;
    size_t count;
    struct source *sources;
    /* A tournament: node i holds the earlier of nodes 2i and 2i+1, and the leaves follow them. */
    turn *tree;
    const struct item *last; /* given out */
    uint64_t frames_done;
};

static void refill(struct merge *merge, struct source *source)
{
    struct buffer *batch = &source->batch;
    batch->size = source->given = 0;
    merge->frames_done -= cursor_frames_done(source->cursor);
    const struct record *record =
        source->left_over ? source->left_over : cursor_next(source->cursor);
    for (struct item *previous = NULL; record; record = cursor_next(source->cursor)) {
        size_t size = sizeof(struct item) + record_copy_size(record);
        /* Items point into the batch, so it can grow only while it is empty. */
        if (previous && batch->size + size > BATCH_BYTES)
            break;
        struct item *item =
            (struct item *)buffer_room(batch, previous || size > BATCH_BYTES ? size : BATCH_BYTES);
        int64_t time = run_time(merge->run, source->stream, record->time);
        *item = (struct item){{record_copy(item + 1, record), source->stream, time}, size, 0};
        if (previous)
            previous->next_time = time;
        previous = item;
        batch->size += size;
    }
    source->left_over = record;
    merge->frames_done += cursor_frames_done(source->cursor);
}

static void enter_next_turn(struct merge *merge, size_t index, int64_t time)
{
    struct source *source = &merge->sources[index];
    if (source->given == source->batch.size) {
        refill(merge, source);
        time = source->batch.size ? ((const struct item *)source->batch.data)->event.time : 0;
    }
    /* With many ranks, the batch has left the cache. This brings the next item back in time. */
    for (size_t at = 0; source->batch.size && at < PREFETCHED_BYTES; at += CACHE_LINE)
        __builtin_prefetch(source->batch.data + source->given + at);
    turn first = source->batch.size ? time * ((turn)1 << 64) + index : NO_TURN;
    for (size_t node = merge->count + index; node; node /= 2) {
        merge->tree[node] = first;
        turn rival = merge->tree[node ^ 1];
        first = rival < first ? rival : first;
    }
}

struct merge *merge_create(const struct run *run)
{
    struct merge *merge = allocate(sizeof *merge);
    size_t count = run_size(run).streams, nodes = 2 * count + 2;
    *merge = (struct merge){.run = run,
                            .count = count,
                            .sources = allocate(count * sizeof *merge->sources),
                            .tree = allocate(nodes * sizeof *merge->tree)};
    for (size_t i = 0; i < nodes; i++)
        merge->tree[i] = NO_TURN;
    return merge;
}

void merge_add(struct merge *merge, const struct stream *stream, struct cursor *cursor)
{
    merge->sources[stream->index] = (struct source){.stream = stream, .cursor = cursor};
    enter_next_turn(merge, stream->index, 0);
}

void merge_destroy(struct merge *merge)
{
    if (!merge)
        return;
    for (size_t i = 0; i < merge->count; i++) {
        cursor_destroy(merge->sources[i].cursor);
        buffer_release(&merge->sources[i].batch);
    }
    free(merge->sources);
    free(merge->tree);
    free(merge);
}

const struct event *merge_next(struct merge *merge)
{
    if (merge->last)
        enter_next_turn(merge, (size_t)merge->tree[1], merge->last->next_time);
    merge->last = NULL;
    if (merge->tree[1] == NO_TURN)
        return NULL;
    struct source *source = &merge->sources[(size_t)merge->tree[1]];
    merge->last = (const struct item *)(source->batch.data + source->given);
    source->given += merge->last->size;
    return &merge->last->event;
}

uint64_t merge_frames_done(const struct merge *merge)
{
    return merge->frames_done;
}
