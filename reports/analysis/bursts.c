#include "reports/analysis/bursts.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "reports/analysis/visit.h"

enum {
    ROUND_BYTES = 1 << 20, /* less is no round of its own */
    /* After so much in one direction, turning round starts a burst even on an open file. */
    LONG_RUN_BYTES = 16 << 20,
    LONG_RUN_REQUESTS = 16,
    LINE_BYTES_MAX = 64 << 10,
};

int burst_direction(const struct burst *burst)
{
    for (int direction = 0; direction < DIRECTIONS; direction++)
        if (burst->bytes[direction] >= ROUND_BYTES &&
            burst->bytes[!direction] <= burst->bytes[direction] / 20)
            return direction;
    return DIRECTIONS;
}

void burst_join(struct burst *burst, struct burst *later)
{
    interval_widen(&burst->time, later->time);
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        burst->bytes[direction] += later->bytes[direction];
        burst->call_ns[direction] += later->call_ns[direction];
    }
    burst->requests += later->requests;
    burst->blocked_ns += later->blocked_ns;
    burst->busy_ns += later->busy_ns;
    burst->ends_round = later->ends_round;
    if (later->largest_bytes > burst->largest_bytes || !burst->largest) {
        burst->largest = later->largest;
        burst->largest_bytes = later->largest_bytes;
    }
    for (size_t i = 0; i < later->file_count; i++)
        if (!burst->file_count || burst->files[burst->file_count - 1] != later->files[i])
            ARRAY_APPEND(burst->files, burst->file_count, later->files[i]);
    free(later->files);
    *later = (struct burst){0};
}

static void coarsen(struct bursts *bursts)
{
    while (bursts->count > bursts->limit / 2) {
        size_t kept = 0;
        bursts->pause_ns += bursts->pause_ns < INT64_MAX / 2 ? bursts->pause_ns : 0;
        for (size_t i = 1; i < bursts->count; i++) {
            if (bursts->items[i].time.first - bursts->items[kept].time.last <= bursts->pause_ns)
                burst_join(&bursts->items[kept], &bursts->items[i]);
            else
                bursts->items[++kept] = bursts->items[i];
        }
        bursts->count = kept + 1;
    }
}

static struct burst *present(struct bursts *bursts)
{
    return bursts->count ? &bursts->items[bursts->count - 1] : NULL;
}

static bool is_near(const struct bursts *bursts, const struct burst *burst, int64_t time)
{
    return burst && burst->time.last && time - burst->time.last <= bursts->pause_ns;
}

static void start_burst(struct bursts *bursts)
{
    if (bursts->count == bursts->limit)
        coarsen(bursts);
    if (!bursts->items || bursts->count % 16 == 0)
        bursts->items = reallocate(bursts->items, (bursts->count + 16) * sizeof *bursts->items);
    bursts->items[bursts->count++] = (struct burst){0};
    bursts->number++;
    bursts->first_name = 0;
}

/* One that took long is worth showing even if nothing came of it. */
static void drop_lead(struct bursts *bursts)
{
    if (bursts->lead.blocked_ns > (uint64_t)bursts->pause_ns) {
        if (!is_near(bursts, present(bursts), bursts->lead.time.first))
            start_burst(bursts);
        burst_join(present(bursts), &bursts->lead);
    }
    bursts->lead = (struct burst){0};
}

static void extend(struct bursts *bursts, struct burst *burst, const struct deed *deed)
{
    interval_widen(&burst->time, deed->span);
    if (deed->activity != METADATA)
        burst->call_ns[deed->activity != READING] += interval_size(deed->span);
    burst->busy_ns += interval_beyond(&bursts->busy_until, deed->span);
    burst->blocked_ns +=
        interval_beyond(&bursts->blocked_until,
                        (struct interval){deed->span.first, deed->span.first + deed->time_ns});
}

static bool starts_round(const struct bursts *bursts, const struct burst *burst,
                         const struct deed *deed)
{
    int direction = burst_direction(burst);
    if (direction == DIRECTIONS || direction == (int)deed->activity)
        return bursts->reopens && burst->bytes[READING] + burst->bytes[WRITING] >= ROUND_BYTES;
    return (bursts->has_closed && bursts->lead.time.last) ||
           (burst->bytes[direction] >= LONG_RUN_BYTES && burst->requests >= LONG_RUN_REQUESTS &&
            (uint64_t)deed->bytes >= burst->bytes[direction] / burst->requests / 2);
}

static void add_request(struct bursts *bursts, struct file *file, const struct deed *deed)
{
    if (bursts->lead.time.last && !is_near(bursts, &bursts->lead, deed->span.first))
        drop_lead(bursts);
    int64_t start = bursts->lead.time.last ? bursts->lead.time.first : deed->span.first;
    struct burst *burst = present(bursts);
    if (burst)
        burst->ends_round = starts_round(bursts, burst, deed);
    if (!is_near(bursts, burst, start) || burst->ends_round)
        start_burst(bursts);
    burst = present(bursts);
    if (bursts->lead.time.last)
        burst_join(burst, &bursts->lead);
    extend(bursts, burst, deed);
    burst->bytes[deed->activity] += deed->bytes;
    burst->requests++;
    bursts->has_closed = bursts->reopens = false;

    struct visit *visit = file->visit;
    if (visit->burst != bursts->number) {
        visit->burst = bursts->number;
        visit->burst_bytes = 0;
        ARRAY_APPEND(burst->files, burst->file_count, file);
        bursts->last_name = text_hash(file->path);
        bursts->first_name = bursts->first_name ? bursts->first_name : bursts->last_name;
    }
    if ((visit->burst_bytes += deed->bytes) > burst->largest_bytes) {
        burst->largest = file;
        burst->largest_bytes = visit->burst_bytes;
    }
}

static void add_open(struct bursts *bursts, const struct file *file, const struct deed *deed)
{
    if (!is_near(bursts, &bursts->lead, deed->span.first))
        drop_lead(bursts);
    extend(bursts, &bursts->lead, deed);
    bursts->lead.largest = file;
    uint64_t name = text_hash(file->path);
    bursts->reopens |= bursts->has_closed && !file->is_folded &&
                       (name == bursts->first_name || name == bursts->last_name);
}

void bursts_add(struct bursts *bursts, struct file *file, const struct deed *deed)
{
    bursts->pause_ns = bursts->pause_ns ? bursts->pause_ns : LEAST_PAUSE_NS;
    bool belongs = deed->closes || deed->activity != METADATA || deed_has(deed, SYMPTOM_LOCK);
    if (file->is_output && deed->bytes < LINE_BYTES_MAX)
        return;
    if (deed_is_request(deed) && deed->bytes) {
        add_request(bursts, file, deed);
    } else if (deed->closes && bursts->lead.largest == file) {
        drop_lead(bursts);
    } else if (belongs && !bursts->lead.time.last &&
               is_near(bursts, present(bursts), deed->span.first)) {
        extend(bursts, present(bursts), deed);
    } else if (deed->opens || (belongs && !deed->closes)) {
        add_open(bursts, file, deed);
    }
    bursts->has_closed |= deed->closes;
}

void bursts_end(struct bursts *bursts, uint32_t rank)
{
    drop_lead(bursts);
    for (size_t i = 0; i < bursts->count; i++)
        bursts->items[i].rank = rank;
}
