/* Each stream decodes a batch of events at a time, since going to another rank's decoder for every
 * one would miss the CPU's cache again and again. */
#include "reports/reader/merge.h"

#include <stdlib.h>

#include "common/base/buffer.h"
#include "common/base/memory.h"

enum {
    BATCH_BYTES = 8000,
    CACHE_LINE = 64,
    PREFETCHED_BYTES = 6 * CACHE_LINE,
};

/* A time above a stream's index, so that one comparison orders both. */
__extension__ typedef __int128 turn;
#define NO_TURN ((turn)INT64_MAX << 64 | UINT64_MAX)

struct item {
    struct event event;
    size_t size; /* with the copy of its record, which follows */
    turn next;   /* of its stream; here, so that no item need be touched before its turn */
};

struct source {
    struct buffer batch; /* of items */
    size_t given;        /* bytes of it */
    const struct stream *stream;
    struct cursor *cursor;
    const struct record *waiting; /* read, and first for the next batch */
};

struct merge {
    const struct run *run;
    size_t count;
    struct source *sources;
    /* A tournament: node i holds the earlier of nodes 2i and 2i+1, and the leaves follow them. */
    turn *tree;
    uint64_t frames_done;
};

/* Reads the source's next record, and returns its turn. */
static turn read_ahead(struct merge *merge, struct source *source)
{
    if (!(source->waiting = cursor_next(source->cursor)))
        return NO_TURN;
    return run_time(merge->run, source->stream, source->waiting->time) * ((turn)1 << 64) +
           source->stream->index;
}

static void refill(struct merge *merge, struct source *source, turn next)
{
    struct buffer *batch = &source->batch;
    batch->size = source->given = 0;
    merge->frames_done -= cursor_frames_done(source->cursor);
    while (source->waiting) {
        size_t size = sizeof(struct item) + record_copy_size(source->waiting);
        /* Items point into the batch, so it can grow only while it is empty. */
        if (batch->size && batch->size + size > BATCH_BYTES)
            break;
        struct item *item = (struct item *)buffer_room(
            batch, batch->size || size > BATCH_BYTES ? size : BATCH_BYTES);
        item->event = (struct event){record_copy(item + 1, source->waiting), source->stream,
                                     (int64_t)(next >> 64)};
        item->next = next = read_ahead(merge, source);
        batch->size += item->size = size;
    }
    merge->frames_done += cursor_frames_done(source->cursor);
}

static void enter_turn(struct merge *merge, size_t index, turn first)
{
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
    struct source *source = &merge->sources[stream->index];
    *source = (struct source){.stream = stream, .cursor = cursor};
    enter_turn(merge, stream->index, read_ahead(merge, source));
    merge->frames_done += cursor_frames_done(cursor);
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
    if (merge->tree[1] == NO_TURN)
        return NULL;
    size_t index = (size_t)merge->tree[1];
    struct source *source = &merge->sources[index];
    if (source->given == source->batch.size)
        refill(merge, source, merge->tree[1]);
    const struct item *item = (const struct item *)(source->batch.data + source->given);
    source->given += item->size;
    enter_turn(merge, index, item->next);
    /* With many ranks, the next batch has left the cache. It comes back while this event is used.
     */
    source = &merge->sources[merge->tree[1] == NO_TURN ? index : (size_t)merge->tree[1]];
    for (size_t at = 0; source->given && at < PREFETCHED_BYTES; at += CACHE_LINE)
        __builtin_prefetch(source->batch.data + source->given + at);
    return &item->event;
}

uint64_t merge_frames_done(const struct merge *merge)
{
    return merge->frames_done;
}
