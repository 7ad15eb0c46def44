#include <stdlib.h>

#include "common/base/memory.h"
#include "reports/reader/private.h"

struct start {
    int64_t time;
    struct stored_stream *stream;
};

static int earlier_first(const void *left, const void *right)
{
    const struct start *a = left, *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->stream->id, b->stream->id);
}

static size_t enter_world(struct run *run, struct int_map *numbers, const struct start *start)
{
    uint64_t key = start->stream->world_key;
    if (key && !int_map_get(numbers, key)) {
        if (run->size.worlds < WORLD_LIMIT)
            ARRAY_APPEND(run->worlds, run->size.worlds,
                         (struct world){copy_string(start->stream->origin), .start = start->time});
        int_map_put(numbers, key, (void *)(run->size.worlds - 1));
    }
    return (uintptr_t)int_map_get(numbers, key);
}

void worlds_find(struct run *run)
{
    size_t count = run->size.streams;
    struct start *starts = allocate(count * sizeof *starts);
    for (size_t i = 0; i < count; i++) {
        const struct stream *stream = &run->streams[i]->stream;
        starts[i] = (struct start){run_time(run, stream, stream->first_time), run->streams[i]};
    }
    qsort(starts, count, sizeof *starts, earlier_first);
    ARRAY_APPEND(run->worlds, run->size.worlds, (struct world){.origin = copy_string("")});
    struct int_map numbers = {0};
    for (size_t i = 0; i < count; i++) {
        struct stored_stream *stored = starts[i].stream;
        size_t number = enter_world(run, &numbers, &starts[i]);
        struct world *world = &run->worlds[number];
        uint64_t size = rank_in_world(rank_id(number, stored->world_size - 1)) + UINT64_C(1);
        stored->stream.rank = rank_id(number, stored->stream.rank);
        if (stored->world_size && size > world->size)
            world->size = size;
    }
    if (!run->worlds->size)
        run->worlds->size = run->job->ranks;
    int_map_clear(&numbers, NULL);
    free(starts);
}

uint64_t run_rank_place(const struct run *run, uint32_t rank)
{
    return run->worlds[world_of(rank)].first_place + rank_in_world(rank);
}

const struct world *run_world(const struct run *run, size_t number)
{
    return number < run->size.worlds ? &run->worlds[number] : NULL;
}
