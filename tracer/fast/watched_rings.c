#include "tracer/fast/watched_rings.h"

#include "common/base/memory.h"

enum {
    ALWAYS_WATCHED = 8,
    /* Looking at a ring this often costs as much as the stop with which its thread comes back. */
    IDLE_DRAINS = 256,
    /* The recorder stores its phase and then loads the limit, on some CPUs with no fence. These
     * many stops later it has either seen our 0, or we see its phase. */
    SETTLING_DRAINS = 8,
};

static void swap(struct fast_path *fast_path, size_t a, size_t b)
{
    struct ring_reader **readers = fast_path->readers, *moved = readers[a];
    (readers[a] = readers[b])->index = a;
    (readers[b] = moved)->index = b;
}

void rings_watch(struct fast_path *fast_path, struct ring_reader *reader)
{
    reader->ring->limit = reader->capacity;
    reader->idle_drains = 0;
    if (reader->index >= fast_path->watched_count)
        swap(fast_path, reader->index, fast_path->watched_count++);
}

void rings_add(struct fast_path *fast_path, struct ring_reader *reader)
{
    reader->index = fast_path->reader_count;
    ARRAY_APPEND(fast_path->readers, fast_path->reader_count, reader);
    rings_watch(fast_path, reader);
}

void rings_remove(struct fast_path *fast_path, struct ring_reader *reader)
{
    if (reader->index < fast_path->watched_count)
        swap(fast_path, reader->index, --fast_path->watched_count);
    swap(fast_path, reader->index, --fast_path->reader_count);
}

/* Whether it has recorded nothing new, and is not about to under the limit that it had. */
static bool is_at_rest(const struct ring_reader *reader)
{
    const struct ring *ring = reader->ring;
    uint32_t phase = __atomic_load_n(&ring->phase, __ATOMIC_ACQUIRE);
    bool is_in_known_call =
        phase == PHASE_CALLING &&
        (reader->entered || __atomic_load_n(&ring->is_counted, __ATOMIC_ACQUIRE));
    return (phase == PHASE_OUTSIDE || is_in_known_call) &&
           __atomic_load_n(&ring->head, __ATOMIC_ACQUIRE) == reader->tail;
}

void rings_forget_idle(struct fast_path *fast_path)
{
    for (size_t i = fast_path->watched_count;
         i-- > 0 && fast_path->watched_count > ALWAYS_WATCHED;) {
        struct ring_reader *reader = fast_path->readers[i];
        if (++reader->idle_drains == IDLE_DRAINS)
            __atomic_store_n(&reader->ring->limit, 0, __ATOMIC_SEQ_CST);
        else if (reader->idle_drains >= IDLE_DRAINS + SETTLING_DRAINS && is_at_rest(reader))
            swap(fast_path, i, --fast_path->watched_count);
    }
}
