#include "reports/reader/cursor.h"

#include <stdlib.h>

#include "common/base/int_map.h"
#include "common/base/memory.h"
#include "reports/reader/private.h"
#include "reports/reader/stored_records.h"

enum {
    /* Well above the requests that a tracer lets wait, or frames would be decoded over and over. */
    ENDS_KEPT = 32768
};

struct cursor {
    struct stored_records records;
    /* The search for ends goes through the stream once, and leaves each id's frame here. */
    struct int_map end_frames;
    size_t searched_frames;
    /* Copies by id. Asynchronous requests begin by the thousand and end side by side, so all the
     * ends of a frame are taken together. */
    struct int_map ends;
    size_t frame_limit;
    bool is_in_earlier_call; /* only continuations have come, of a call before the first frame */
    bool wants_library_calls;
    struct record *given; /* the begun call that was given out last */
};

struct cursor *cursor_create(const struct run *run, const struct stream *stream, uint32_t kinds,
                             struct frame_range frames)
{
    struct cursor *cursor = allocate(sizeof *cursor);
    cursor->wants_library_calls = kinds & WITH_LIBRARY_CALLS;
    kinds &= ~(KIND(RECORD_CALL_BEGIN) | KIND(RECORD_CALL_END) | WITH_LIBRARY_CALLS);
    if (kinds & KIND(RECORD_CALL))
        kinds |= KIND(RECORD_CALL_BEGIN);
    cursor->records = (struct stored_records){
        .run = run, .stream = stream, .kinds = kinds, .next_frame = frames.first};
    cursor->searched_frames = frames.first;
    cursor->frame_limit = frames.limit ? frames.limit : SIZE_MAX;
    cursor->is_in_earlier_call = frames.first > 0;
    return cursor;
}

void cursor_destroy(struct cursor *cursor)
{
    if (!cursor)
        return;
    free(cursor->given);
    int_map_clear(&cursor->ends, free);
    int_map_clear(&cursor->end_frames, NULL);
    stored_records_release(&cursor->records);
    free(cursor);
}

static struct record *copy_call(const struct record *source)
{
    return record_copy(allocate(record_copy_size(source)), source);
}

/* A walk over the ends in one frame. */
static struct stored_records ends_in(const struct cursor *cursor, size_t frame)
{
    return (struct stored_records){.run = cursor->records.run,
                                   .stream = cursor->records.stream,
                                   .kinds = KIND(RECORD_CALL_END),
                                   .next_frame = frame,
                                   .frame_limit = frame + 1};
}

/* The frame in which the call ends, or NULL if it never does. */
static const struct frame_place *find_end(struct cursor *cursor, int64_t id)
{
    const struct stored_stream *stream = stored_of(cursor->records.stream);
    while (!int_map_get(&cursor->end_frames, id) && cursor->searched_frames < stream->frame_count) {
        size_t frame = cursor->searched_frames++;
        struct stored_records ends = ends_in(cursor, frame);
        for (const struct record *end; (end = stored_records_next(&ends));)
            if (cursor->wants_library_calls || !record_is_library_call(end))
                int_map_put(&cursor->end_frames, end->call.id, &stream->frames[frame]);
    }
    return int_map_get(&cursor->end_frames, id);
}

static void keep_ends(struct cursor *cursor, const struct frame_place *frame)
{
    if (cursor->ends.count > ENDS_KEPT)
        int_map_clear(&cursor->ends, free);
    struct stored_records ends = ends_in(cursor, frame - stored_of(cursor->records.stream)->frames);
    for (const struct record *end; (end = stored_records_next(&ends));)
        if (int_map_get(&cursor->end_frames, end->call.id) &&
            !int_map_get(&cursor->ends, end->call.id))
            int_map_put(&cursor->ends, end->call.id, copy_call(end));
}

static struct record *resolve_begin(struct cursor *cursor, const struct record *begin)
{
    int64_t id = begin->call.id;
    const struct frame_place *frame = find_end(cursor, id);
    if (frame && !int_map_get(&cursor->ends, id))
        keep_ends(cursor, frame);
    int_map_remove(&cursor->end_frames, id);
    struct record *whole = int_map_remove(&cursor->ends, id);
    if (!whole) {
        whole = copy_call(begin);
        whole->call.bytes = UNKNOWN;
        /* A request is begun while it waits for its completion, maybe after io_submit returned. */
        if (!(whole->call.flags & CALL_REQUEST))
            whole->call.duration = whole->call.result = UNKNOWN;
    }
    whole->kind = RECORD_CALL;
    whole->time = begin->time;
    return whole;
}

const struct record *cursor_next(struct cursor *cursor)
{
    for (;;) {
        const struct record *record = stored_records_next(&cursor->records);
        if (!record)
            return NULL;
        bool continues = record_continues(record);
        cursor->is_in_earlier_call &= continues;
        if (cursor->records.next_frame > cursor->frame_limit &&
            (!continues || cursor->is_in_earlier_call))
            return NULL;
        if (cursor->is_in_earlier_call ||
            (!cursor->wants_library_calls && record_is_library_call(record)))
            continue;
        if (record->kind != RECORD_CALL_BEGIN)
            return record;
        free(cursor->given);
        cursor->given = resolve_begin(cursor, record);
        if (!(cursor->given->call.flags & CALL_WITHDRAWN))
            return cursor->given;
    }
}

size_t cursor_frames_done(const struct cursor *cursor)
{
    return cursor->records.next_frame;
}
