#include "reports/analysis/phases.h"

#include <stdlib.h>

#include "common/base/memory.h"

/* Ranks that share a core may be this far apart in what they do together. */
#define LONGEST_PAUSE_NS (5 * LEAST_PAUSE_NS)

enum {
    PHASES_MAX = 1000,
    /* IOR, on cached data, spends as little as a fifth of a phase in calls. */
    LEAST_BUSY_PART = 8,
};

static int by_start(const void *left, const void *right)
{
    const struct burst *a = left, *b = right;
    return a->time.first != b->time.first ? COMPARE(a->time.first, b->time.first)
           : a->rank != b->rank           ? COMPARE(a->rank, b->rank)
                                          : COMPARE(a->time.last, b->time.last);
}

/* `own` is the same rank's last burst in the phase, or NULL. */
static bool belongs(const struct burst *phase, const struct burst *own, const struct burst *next,
                    int64_t least_pause)
{
    int64_t pause = next->time.first - phase->time.last;
    if (pause <= 0 || least_pause > LEAST_PAUSE_NS)
        return pause <= least_pause;
    int direction = burst_direction(phase), next_direction = burst_direction(next);
    if ((own && own->ends_round) ||
        (direction != DIRECTIONS && next_direction != DIRECTIONS && direction != next_direction))
        return false;
    int64_t longer = interval_size(phase->time) > interval_size(next->time)
                         ? interval_size(phase->time)
                         : interval_size(next->time);
    return pause <= least_pause || (pause <= LONGEST_PAUSE_NS && (!own || pause <= longer / 10));
}

/* The index after the last burst of the phase that starts at `first`. */
static size_t end_of_phase(struct burst *bursts, size_t first, size_t count, int64_t pause_ns)
{
    struct burst phase = {0};
    struct int_map by_rank = {0};
    size_t end = first;
    do {
        interval_widen(&phase.time, bursts[end].time);
        for (int direction = 0; direction < DIRECTIONS; direction++)
            phase.bytes[direction] += bursts[end].bytes[direction];
        int_map_put(&by_rank, bursts[end].rank, &bursts[end]);
    } while (++end < count &&
             belongs(&phase, int_map_get(&by_rank, bursts[end].rank), &bursts[end], pause_ns));
    int_map_clear(&by_rank, NULL);
    return end;
}

static bool are_too_many(struct burst *bursts, size_t count, int64_t pause_ns)
{
    size_t phases = 0;
    for (size_t first = 0; first < count && phases <= PHASES_MAX; phases++)
        first = end_of_phase(bursts, first, count, pause_ns);
    return phases > PHASES_MAX;
}

static int by_rank(const void *left, const void *right)
{
    const struct burst *a = left, *b = right;
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->time.first, b->time.first);
}

static int quicker_first(const void *left, const void *right)
{
    const struct burst *a = left, *b = right;
    return a->blocked_ns != b->blocked_ns ? COMPARE(a->blocked_ns, b->blocked_ns)
                                          : COMPARE(b->rank, a->rank);
}

static uint64_t count_files(const struct burst *all)
{
    struct int_map seen = {0};
    for (size_t i = 0; i < all->file_count; i++)
        int_map_put(&seen, all->files[i]->index, &seen);
    uint64_t count = seen.count;
    int_map_clear(&seen, NULL);
    return count;
}

/* Uses the bursts up. */
static struct phase describe(struct burst *bursts, size_t count)
{
    size_t ranks = 1;
    qsort(bursts, count, sizeof *bursts, by_rank);
    for (size_t i = 1; i < count; i++) {
        if (bursts[i].rank == bursts[ranks - 1].rank)
            burst_join(&bursts[ranks - 1], &bursts[i]);
        else
            bursts[ranks++] = bursts[i];
    }
    qsort(bursts, ranks, sizeof *bursts, quicker_first);
    const struct burst *slowest = &bursts[ranks - 1], *median = &bursts[(ranks - 1) / 2];
    struct phase phase = {.ranks = ranks,
                          .slowest_file = slowest->largest,
                          .slowest_rank = slowest->rank,
                          .slowest_ns = slowest->blocked_ns,
                          .slowest_bytes = slowest->bytes[READING] + slowest->bytes[WRITING],
                          .median_ns = median->blocked_ns,
                          .median_bytes = median->bytes[READING] + median->bytes[WRITING]};
    struct burst all = {0};
    for (size_t i = 0; i < ranks; i++)
        burst_join(&all, &bursts[i]);
    uint64_t length = interval_size(all.time);
    phase.time = all.time;
    memcpy(phase.bytes, all.bytes, sizeof phase.bytes);
    memcpy(phase.call_ns, all.call_ns, sizeof phase.call_ns);
    phase.io_ns = all.busy_ns < length / LEAST_BUSY_PART ? all.busy_ns : length;
    phase.largest = all.largest;
    phase.files = count_files(&all);
    free(all.files);
    return phase;
}

struct phases phases_find(struct burst *bursts, size_t count, int64_t pause_ns)
{
    struct phases phases = {.pause_ns = pause_ns > LEAST_PAUSE_NS ? pause_ns : LEAST_PAUSE_NS};
    if (count)
        qsort(bursts, count, sizeof *bursts, by_start);
    while (are_too_many(bursts, count, phases.pause_ns))
        phases.pause_ns *= 2;
    for (size_t first = 0, end; first < count; first = end) {
        end = end_of_phase(bursts, first, count, phases.pause_ns);
        ARRAY_APPEND(phases.items, phases.count, describe(bursts + first, end - first));
    }
    free(bursts);
    return phases;
}
