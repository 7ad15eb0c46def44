#include "reports/reader/merge.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "reports/reader/cursor.h"

enum {
    BATCH_ITEMS = 64,
    BATCH_BYTES = 8192,
    CACHE_LINE = 64,
};

/* A time above a source's index, so that one comparison orders both. */
__extension__ typedef __int128 turn;
#define NO_TURN ((turn)INT64_MAX << 64 | UINT64_MAX)

struct source {
    struct buffer text;
    unsigned count, given;
    size_t given_size;
    struct item {
        int64_t time;
        size_t end; /* in `text` */
    } items[BATCH_ITEMS];
    struct cursor *cursor;
    const struct record *held; /* read, but left for the next batch */
};

struct merge {
    const struct run *run;
    struct renderer renderer;
    struct source *sources;
    /* A tournament: node i holds the earlier of nodes 2i and 2i+1, and the leaves follow them. */
    turn *tree;
    struct source *spent; /* the one whose text was given out last */
    uint64_t frames_done;
};

/* Returns false if the record must wait for the next batch. */
static bool add_to_batch(const struct merge *merge, struct source *source,
                         const struct event *event)
{
    const struct record *record = event->record;
    bool same_time = source->count && source->items[source->count - 1].time == event->time;
    bool continues =
        same_time && record->kind == RECORD_CALL && record->call.flags & CALL_CONTINUES;
    if (!continues && (source->count == BATCH_ITEMS || source->text.size >= BATCH_BYTES))
        return false;
    size_t before = source->text.size;
    merge->renderer.render(merge->renderer.context, &source->text, event);
    if (source->text.size > before) {
        source->count += !same_time;
        source->items[source->count - 1] = (struct item){event->time, source->text.size};
    }
    return true;
}

static void refill(struct merge *merge, struct source *source)
{
    struct event event = {.stream = merge->run->streams[source - merge->sources]};
    source->text.size = source->given_size = source->count = source->given = 0;
    merge->frames_done -= cursor_frames_done(source->cursor);
    event.record = source->held ? source->held : cursor_next(source->cursor);
    for (; event.record; event.record = cursor_next(source->cursor)) {
        event.time = run_time(merge->run, event.stream, event.record->time);
        if (!add_to_batch(merge, source, &event))
            break;
    }
    source->held = event.record;
    merge->frames_done += cursor_frames_done(source->cursor);
}

static void enter_next_turn(struct merge *merge, struct source *source)
{
    if (source->given == source->count)
        refill(merge, source);
    /* With many ranks, the batch has left the cache. This brings the next text back in time. */
    for (size_t at = source->given_size;
         source->count && at < source->items[source->given].end + CACHE_LINE; at += CACHE_LINE)
        __builtin_prefetch(source->text.data + at);
    size_t index = source - merge->sources;
    turn first =
        source->count ? source->items[source->given].time * ((turn)1 << 64) + index : NO_TURN;
    for (size_t node = merge->run->stream_count + index; node; node /= 2) {
        merge->tree[node] = first;
        turn rival = merge->tree[node ^ 1];
        first = rival < first ? rival : first;
    }
}

struct merge *merge_create(const struct run *run, const struct renderer *renderer)
{
    struct merge *merge = allocate(sizeof *merge);
    size_t nodes = 2 * run->stream_count + 2;
    *merge = (struct merge){.run = run,
                            .renderer = *renderer,
                            .sources = allocate(run->stream_count * sizeof *merge->sources),
                            .tree = allocate(nodes * sizeof *merge->tree)};
    for (size_t i = 0; i < nodes; i++)
        merge->tree[i] = NO_TURN;
    for (size_t i = 0; i < run->stream_count; i++) {
        bool wanted = !renderer->wants || renderer->wants(renderer->context, run->streams[i]);
        merge->sources[i].cursor =
            cursor_create(run, run->streams[i], wanted ? renderer->kinds : 0);
        enter_next_turn(merge, &merge->sources[i]);
    }
    return merge;
}

void merge_destroy(struct merge *merge)
{
    if (!merge)
        return;
    for (size_t i = 0; i < merge->run->stream_count; i++) {
        cursor_destroy(merge->sources[i].cursor);
        buffer_release(&merge->sources[i].text);
    }
    free(merge->sources);
    free(merge->tree);
    free(merge);
}

struct text merge_next(struct merge *merge)
{
    if (merge->spent)
        enter_next_turn(merge, merge->spent);
    merge->spent = NULL;
    if (merge->tree[1] == NO_TURN)
        return (struct text){0};
    struct source *source = merge->spent = &merge->sources[(size_t)merge->tree[1]];
    size_t start = source->given_size;
    source->given_size = source->items[source->given++].end;
    return (struct text){source->text.data + start, source->given_size - start};
}

uint64_t merge_frames_done(const struct merge *merge)
{
    return merge->frames_done;
}
