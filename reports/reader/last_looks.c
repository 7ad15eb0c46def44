#include "reports/reader/last_looks.h"

#include <stdlib.h>

#include "common/base/buffer.h"
#include "common/base/memory.h"
#include "common/base/rank_id.h"
#include "reports/reader/events.h"

static struct last_look read_latest(const struct run *run, const struct stream *stream,
                                    bool of_finalize)
{
    struct last_look look = {.stream = stream};
    struct buffer pieces = {0}, latest = {0};
    FOR_EACH_EVENT (event, run, .kinds = KIND(RECORD_SNAPSHOT) | KIND(RECORD_LAST_LOOK),
                    .stream = stream, .needs_no_time = true) {
        const struct record *record = event->record;
        if (record->kind == RECORD_SNAPSHOT) {
            if (pieces.size <= SNAPSHOT_SIZE_MAX)
                put_bytes(&pieces, record->snapshot.bytes.data, record->snapshot.bytes.size);
            continue;
        }
        bool is_settled = of_finalize && look.record.last_look.reason == LOOK_FINALIZE;
        if (!is_settled && (uint64_t)record->last_look.reason < LOOK_REASONS) {
            look.record = *record;
            buffer_release(&latest);
            latest = pieces;
            pieces = (struct buffer){0};
        }
        pieces.size = 0;
    }
    look.time = run_time(run, stream, look.record.last_look.taken_at);
    if (look.record.last_look.reason != LOOK_WITHDRAWN &&
        (look.snapshot = snapshot_decode((struct text){latest.data, latest.size})))
        look.snapshot->rank = stream->rank;
    buffer_release(&latest);
    buffer_release(&pieces);
    return look;
}

struct last_look_list last_looks_read(const struct run *run, bool of_finalize)
{
    struct last_look_list looks = {0};
    for (size_t i = 0; i < run_size(run).streams; i++) {
        struct last_look look = read_latest(run, run_stream(run, i), of_finalize);
        if (look.record.last_look.reason != LOOK_WITHDRAWN)
            ARRAY_APPEND(looks.items, looks.count, look);
    }
    return looks;
}

void last_looks_release(struct last_look_list *looks)
{
    for (size_t i = 0; i < looks->count; i++)
        snapshot_destroy(looks->items[i].snapshot);
    free(looks->items);
    *looks = (struct last_look_list){0};
}

struct survey last_looks_survey(const struct run *run, struct last_look_list *looks)
{
    struct survey survey = {.is_of_ended_job = true};
    struct rank_set worlds = {0};
    for (struct last_look *look = looks->items; look && look < looks->items + looks->count;
         look++) {
        rank_set_add(&worlds, world_of(look->stream->rank));
        if (look->snapshot && !look->snapshot->trouble &&
            look->record.last_look.reason == LOOK_FINALIZE)
            look->snapshot->trouble =
                copy_string("went into MPI_Finalize, and left no later stack");
        if (look->snapshot)
            survey_add(&survey, look->snapshot);
        look->snapshot = NULL;
    }
    for (size_t i = 0; i < run_size(run).streams; i++)
        if (rank_set_has(&worlds, world_of(run_stream(run, i)->rank)))
            rank_set_add(&survey.asked, run_stream(run, i)->rank);
    survey.job_size = rank_set_size(&survey.asked);
    for (size_t i = 0; i < run_size(run).worlds; i++)
        if (rank_set_has(&worlds, i) && run_world(run, i)->size > run_world(run, i)->ranks)
            survey.job_size += run_world(run, i)->size - run_world(run, i)->ranks;
    rank_set_release(&worlds);
    return survey;
}
