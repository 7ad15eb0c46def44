#include "reports/run/cursor.h"

#include <stdlib.h>

#include "common/int_map.h"
#include "common/memory.h"
#include "reports/run/stored_records.h"

struct cursor {
    struct stored_records records;
    /* The search for ends goes through the stream once, and leaves each id's frame here. */
    struct int_map end_frames;
    size_t searched_frames;
    /* The begun call that is being given out: a copy of it, then of its continuations. */
    struct record *parts;
    size_t part_count, parts_given;
    bool ended; /* the last begun call had an end, which stands for its continuations too */
};

struct cursor *cursor_create(const struct run *run, const struct stream *stream, uint32_t kinds)
{
    struct cursor *cursor = allocate(sizeof *cursor);
    kinds &= ~(KIND(RECORD_CALL_BEGIN) | KIND(RECORD_CALL_END));
    if (kinds & KIND(RECORD_CALL))
        kinds |= KIND(RECORD_CALL_BEGIN);
    cursor->records = (struct stored_records){.run = run, .stream = stream, .kinds = kinds};
    return cursor;
}

static void drop_parts(struct cursor *cursor)
{
    for (size_t i = 0; i < cursor->part_count; i++) {
        free((char *)cursor->parts[i].call.path.data);
        for (int k = 0; k < CALL_ARGUMENTS; k++)
            free((char *)cursor->parts[i].call.texts[k].data);
    }
    free(cursor->parts);
    cursor->parts = NULL;
    cursor->part_count = cursor->parts_given = 0;
}

void cursor_destroy(struct cursor *cursor)
{
    if (!cursor)
        return;
    drop_parts(cursor);
    int_map_clear(&cursor->end_frames, NULL);
    stored_records_release(&cursor->records);
    free(cursor);
}

static void own_text(struct text *text)
{
    if (text->data)
        text->data = copy_bytes(text->data, text->size);
}

static void add_part(struct cursor *cursor, const struct record *source, int64_t start)
{
    struct record part = *source;
    part.kind = RECORD_CALL;
    part.time = start;
    own_text(&part.call.path);
    for (int i = 0; i < CALL_ARGUMENTS; i++)
        own_text(&part.call.texts[i]);
    ARRAY_APPEND(cursor->parts, cursor->part_count, part);
}

static struct stored_records ends_from(const struct cursor *cursor, size_t frame)
{
    return (struct stored_records){.run = cursor->records.run,
                                   .stream = cursor->records.stream,
                                   .kinds = KIND(RECORD_CALL_END),
                                   .next_frame = frame};
}

/* The frame in which the call ends, or NULL if it never does. */
static const struct frame_place *find_end(struct cursor *cursor, int64_t id)
{
    const struct frame_place *found = int_map_remove(&cursor->end_frames, id);
    if (found)
        return found;
    struct frame_place *frames = cursor->records.stream->frames;
    struct stored_records ends = ends_from(cursor, cursor->searched_frames);
    for (const struct record *end; (end = stored_records_next(&ends));) {
        struct frame_place *frame = &frames[ends.next_frame - 1];
        if (found && frame != found)
            break;
        if (end->call.flags & CALL_CONTINUES)
            continue;
        if (end->call.id == id)
            found = frame;
        else
            int_map_put(&cursor->end_frames, end->call.id, frame);
    }
    stored_records_release(&ends);
    cursor->searched_frames = found ? (size_t)(found - frames) + 1 : ends.next_frame;
    return found;
}

static void take_end(struct cursor *cursor, const struct record *begin,
                     const struct frame_place *frame)
{
    struct stored_records ends = ends_from(cursor, frame - cursor->records.stream->frames);
    const struct record *end = stored_records_next(&ends);
    while (end && end->call.id != begin->call.id)
        end = stored_records_next(&ends);
    for (; end && end->call.id == begin->call.id; end = stored_records_next(&ends))
        if (!(end->call.flags & CALL_WITHDRAWN))
            add_part(cursor, end, begin->time);
    stored_records_release(&ends);
}

static void resolve_begin(struct cursor *cursor, const struct record *begin)
{
    if (!(begin->call.flags & CALL_CONTINUES)) {
        const struct frame_place *frame = find_end(cursor, begin->call.id);
        cursor->ended = frame != NULL;
        if (frame)
            take_end(cursor, begin, frame);
    }
    if (cursor->ended)
        return;
    add_part(cursor, begin, begin->time);
    struct call_record *call = &cursor->parts[0].call;
    call->duration = call->result = call->bytes = UNKNOWN;
}

const struct record *cursor_next(struct cursor *cursor)
{
    while (cursor->parts_given == cursor->part_count) {
        if (cursor->parts)
            drop_parts(cursor);
        const struct record *record = stored_records_next(&cursor->records);
        if (!record || record->kind != RECORD_CALL_BEGIN)
            return record;
        resolve_begin(cursor, record);
    }
    return &cursor->parts[cursor->parts_given++];
}

size_t cursor_frames_done(const struct cursor *cursor)
{
    return cursor->records.next_frame;
}
