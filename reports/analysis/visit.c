#include "reports/analysis/visit.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "reports/reader/transfer.h"

static void find_order(struct deed *deed, struct position *position, struct interval bytes)
{
    enum activity direction = deed->activity;
    int64_t last = position->last_byte[direction];
    deed->is_sequential = bytes.first > last;
    deed->is_consecutive = bytes.first == last + 1;
    deed->symptoms |= (unsigned)(bytes.first <= last && position->moved[direction])
                      << SYMPTOM_BACKWARD;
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

void visit_add_request(struct file *file, struct position *position, int64_t offset,
                       struct deed *deed, unsigned *large_coverages)
{
    struct visit *visit = file->visit;
    enum activity direction = deed->activity;
    tally_add(&file->sizes, deed->bytes);
    if (offset < 0)
        return;

    struct interval bytes = {quantity(offset), quantity(offset) + deed->bytes};
    find_order(deed, position, bytes);
    uint64_t block = file->block_size;
    bool misaligned = block & (block - 1) ? bytes.first % block : bytes.first & (block - 1);
    deed->symptoms |= (unsigned)misaligned << SYMPTOM_MISALIGNED;
    deed->is_large_and_misaligned = misaligned && (uint64_t)deed->bytes >= block;
    if (!deed->bytes || file->is_folded)
        return;
    follow_trail(&visit->trails[direction], &file->layouts[direction], bytes);
    coverage_add(&visit->coverages[direction], bytes, large_coverages);
    /* Reading bytes again after changing them is no waste. */
    if (direction == WRITING)
        coverage_erase(&visit->coverages[READING], bytes);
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

void visit_end(struct file *file, uint32_t rank)
{
    const struct traffic *traffic = &file->traffic;
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        uint64_t bytes = traffic->flows[direction].bytes;
        struct layout *layout = &file->layouts[direction];
        if (bytes && !layout->ranks++)
            layout->first_rank = rank;
        layout->last_rank = rank;
        end_trail(layout, &file->visit->trails[direction], bytes);
    }
    if (traffic->opens || traffic_requests(traffic) || file->mapping.mapped ||
        file->mapping.was_read)
        rank_list_add(&file->ranks, rank);
}

static void merge_mapping(struct mapping_use *sum, const struct mapping_use *more)
{
    sum->mapped += more->mapped;
    sum->touched += more->touched;
    sum->dirtied += more->dirtied;
    sum->settled += more->settled;
    sum->was_read |= more->was_read;
    sum->hides_dirt |= more->hides_dirt;
    sum->is_shared |= more->is_shared;
    sum->is_private |= more->is_private;
    sum->is_writable |= more->is_writable;
}

static void merge_layout(struct layout *layout, const struct layout *more)
{
    layout->first_rank = layout->ranks ? layout->first_rank : more->first_rank;
    layout->last_rank = more->ranks ? more->last_rank : layout->last_rank;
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

/* A launch that starts when the one before has ended cannot race with it. */
static bool comes_in_later_launch(const struct file *file, const struct file *of_rank)
{
    const struct layout *earlier = &file->layouts[WRITING], *own = &of_rank->layouts[WRITING];
    return earlier->ranks && own->ranks &&
           world_of(earlier->last_rank) != world_of(own->first_rank) &&
           interval_size(interval_common(file->traffic.flows[WRITING].time,
                                         of_rank->traffic.flows[WRITING].time)) <= 0;
}

void visit_merge(struct file *file, struct file *of_rank, unsigned *large_coverages)
{
    struct visit *visit = of_rank->visit;
    if (visit->trails[WRITING].extent.last)
        coverage_erase(&file->layouts[READING].coverage, visit->trails[WRITING].extent);
    if (file != of_rank && comes_in_later_launch(file, of_rank))
        coverage_forget(&file->layouts[WRITING].coverage);
    for (int direction = 0; direction < DIRECTIONS; direction++)
        take_coverage(&file->layouts[direction], &visit->coverages[direction], large_coverages);
    free(visit);
    of_rank->visit = NULL;
    if (file == of_rank)
        return;
    file->is_directory |= of_rank->is_directory;
    file->is_output |= of_rank->is_output;
    file->folded += of_rank->folded;
    interval_widen(&file->used, of_rank->used);
    merge_mapping(&file->mapping, &of_rank->mapping);
    if (of_rank->ranks.count)
        rank_list_add(&file->ranks, of_rank->ranks.ranges[0].first);
    traffic_add(&file->traffic, &of_rank->traffic);
    tally_merge(&file->sizes, &of_rank->sizes);
    for (int direction = 0; direction < DIRECTIONS; direction++)
        merge_layout(&file->layouts[direction], &of_rank->layouts[direction]);
}
