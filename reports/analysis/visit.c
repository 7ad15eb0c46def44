#include "reports/analysis/visit.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "reports/reader/transfer.h"

static void count_size(struct flow *flow, int64_t bytes)
{
    int bin = 0;
    while (bytes > size_bins[bin].limit)
        bin++;
    flow->sizes[bin]++;
    flow->bytes += bytes;
    if (bytes > 0 && bytes < SMALL_REQUEST_LIMIT) {
        flow->small++;
        flow->small_bytes += bytes;
    }
}

static void count_order(struct flow *flow, struct position *position, enum activity direction,
                        struct interval bytes)
{
    int64_t last = position->last_byte[direction];
    flow->sequential += bytes.first > last;
    flow->consecutive += bytes.first == last + 1;
    flow->backward += bytes.first <= last && position->moved[direction];
    position->last_byte[direction] = bytes.last - 1;
    position->moved[direction] = true;
}

static void follow_trail(struct trail *trail, struct layout *layout, struct interval bytes)
{
    struct interval *run = &trail->run;
    if (run->last && bytes.first != run->last) {
        layout->jumps++;
        if (bytes.first > run->last) {
            layout->forward_jumps++;
            tally_add(&layout->strides, bytes.first - run->last);
            tally_add(&layout->periods, bytes.first - run->first);
        }
        *run = (struct interval){0};
    }
    interval_widen(run, bytes);
    interval_widen(&trail->extent, bytes);
    if (interval_size(*run) > interval_size(trail->longest_run))
        trail->longest_run = *run;
}

void visit_add_request(struct file *file, struct position *position, const struct record *record,
                       unsigned *large_coverages)
{
    const struct call_record *call = &record->call;
    enum activity direction = call->transfer == TRANSFER_READ ? READING : WRITING;
    struct flow *flow = &file->visit->traffic.flows[direction];
    int64_t size = quantity(call->bytes), start = quantity(record->time);
    file->visit->traffic.calls[direction]++;
    count_size(flow, size);
    tally_add(&file->sizes, size);
    interval_widen(&flow->time, (struct interval){start, start + quantity(call->duration)});
    if (call->offset < 0)
        return;

    struct interval bytes = {quantity(call->offset), quantity(call->offset) + size};
    count_order(flow, position, direction, bytes);
    bool misaligned = bytes.first % file->block_size != 0;
    flow->misaligned += misaligned;
    flow->large_misaligned += misaligned && (uint64_t)size >= file->block_size;
    if (!size)
        return;
    follow_trail(&file->visit->trails[direction], &file->layouts[direction], bytes);
    struct visit *visit = file->visit;
    coverage_add(&visit->coverages[direction], bytes, large_coverages);
    if (direction != WRITING)
        return;
    /* Reading a file again after changing it is no waste. */
    if (!visit->has_written) {
        visit->first_reads = visit->coverages[READING];
        visit->coverages[READING] = (struct coverage){0};
    }
    visit->has_written = true;
    coverage_forget(&visit->coverages[READING]);
}

static void end_trail(struct layout *layout, const struct trail *trail, uint64_t bytes)
{
    if (!trail->extent.last)
        return;
    interval_widen(&layout->offsets, trail->extent);
    /* A header or an index elsewhere in the file does not move a rank's segment. */
    bool mostly_one_run = (uint64_t)interval_size(trail->longest_run) >= bytes - bytes / 10;
    ARRAY_APPEND(layout->extents, layout->extent_count,
                 mostly_one_run ? trail->longest_run : trail->extent);
}

struct traffic visit_end(struct file *file, const struct run *run, const struct stream *stream)
{
    struct traffic traffic = file->visit->traffic;
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        struct flow *flow = &traffic.flows[direction];
        struct layout *layout = &file->layouts[direction];
        if (flow->time.last) {
            int64_t first = quantity(run_time(run, stream, flow->time.first));
            flow->time = (struct interval){first, first + interval_size(flow->time)};
        }
        if (flow->bytes && !layout->ranks++)
            layout->first_rank = stream->rank;
        end_trail(layout, &file->visit->trails[direction], flow->bytes);
    }
    if (traffic.opens || traffic_requests(&traffic))
        rank_list_add(&file->ranks, stream->rank);
    traffic_add(&file->traffic, &traffic);
    return traffic;
}

static void merge_layout(struct layout *layout, const struct layout *more)
{
    layout->first_rank = layout->ranks ? layout->first_rank : more->first_rank;
    layout->ranks += more->ranks;
    interval_widen(&layout->offsets, more->offsets);
    if (more->extent_count)
        ARRAY_APPEND(layout->extents, layout->extent_count, more->extents[0]);
    layout->jumps += more->jumps;
    layout->forward_jumps += more->forward_jumps;
    tally_merge(&layout->strides, &more->strides);
    tally_merge(&layout->periods, &more->periods);
}

static void take_coverage(struct layout *layout, struct coverage *of_rank,
                          unsigned *large_coverages)
{
    coverage_merge(&layout->coverage, of_rank, large_coverages);
    coverage_release(of_rank);
}

void visit_merge(struct file *file, struct file *of_rank, unsigned *large_coverages)
{
    struct visit *visit = of_rank->visit;
    take_coverage(&file->layouts[READING], &visit->first_reads, large_coverages);
    if (visit->has_written)
        coverage_forget(&file->layouts[READING].coverage);
    for (int direction = 0; direction < DIRECTIONS; direction++)
        take_coverage(&file->layouts[direction], &visit->coverages[direction], large_coverages);
    free(visit);
    of_rank->visit = NULL;
    if (file == of_rank)
        return;
    file->is_directory |= of_rank->is_directory;
    if (of_rank->ranks.count)
        rank_list_add(&file->ranks, of_rank->ranks.ranges[0].first);
    traffic_add(&file->traffic, &of_rank->traffic);
    tally_merge(&file->sizes, &of_rank->sizes);
    for (int direction = 0; direction < DIRECTIONS; direction++)
        merge_layout(&file->layouts[direction], &of_rank->layouts[direction]);
}
