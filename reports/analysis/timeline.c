#include "reports/analysis/timeline.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/parallel.h"
#include "reports/reader/transfer.h"

enum {
    /* With no more requests than this, marks are made wide enough to be seen one by one. */
    SPARSE_REQUESTS = 1000
};

struct drawing {
    const struct analysis *analysis;
    struct timeline *timeline;
    /* Of one stream. Sums of doubles must be made in one order, to come out the same. */
    uint32_t place;
    double bytes[DIRECTIONS][TIME_STEPS];
};

/* Where `part` lies when `whole` is divided into steps, and the steps that it touches. */
struct reach {
    double from, to;
    int first, last;
};

static struct reach reach_of(struct interval part, struct interval whole, int steps)
{
    double scale = steps / fmax((double)interval_size(whole), 1);
    struct reach reach = {.from = (double)(part.first - whole.first) * scale,
                          .to = (double)(part.last - whole.first) * scale};
    reach.from = reach.from < 0 ? 0 : reach.from > steps ? steps : reach.from;
    reach.to = reach.to < reach.from ? reach.from : reach.to > steps ? steps : reach.to;
    reach.first = reach.from < steps ? (int)reach.from : steps - 1;
    reach.last = (int)reach.to - (reach.to == (int)reach.to);
    reach.last = reach.last < reach.first ? reach.first : reach.last;
    return reach;
}

static void spread(double *steps, struct reach reach, double bytes)
{
    if (reach.first == reach.last) {
        steps[reach.first] += bytes;
        return;
    }
    for (int i = reach.first; i <= reach.last; i++)
        steps[i] += bytes * (fmin(reach.to, i + 1) - fmax(reach.from, i)) / (reach.to - reach.from);
}

static uint64_t lot_of(uint32_t occupant, int row, int column)
{
    uint64_t hash = ((uint64_t)occupant << 32 | (row * MAP_COLUMNS + column)) * 0x9e3779b97f4a7c15U;
    return (hash ^ hash >> 32) * 0xd6e8feb86659fd93U;
}

static void draw_request(struct offset_map *map, uint32_t rank, struct interval time,
                         struct interval bytes)
{
    const struct file *file = map->file;
    struct reach rows = reach_of(bytes, file->layouts[map->direction].offsets, MAP_ROWS);
    struct reach columns = reach_of(time, file->traffic.flows[map->direction].time, MAP_COLUMNS);
    if (file->traffic.calls[map->direction] <= SPARSE_REQUESTS && columns.first == columns.last)
        columns.last += columns.last + 1 < MAP_COLUMNS;
    for (int row = rows.first; row <= rows.last; row++) {
        for (int column = columns.first; column <= columns.last; column++) {
            _Atomic uint32_t *cell = &map->cells[row][column];
            for (uint32_t shown = *cell;
                 !shown || lot_of(rank + 1, row, column) < lot_of(shown, row, column);)
                if (atomic_compare_exchange_weak(cell, &shown, rank + 1))
                    break;
        }
    }
}

static void draw_event(struct drawing *drawing, const struct event *event)
{
    struct timeline *timeline = drawing->timeline;
    const struct call_record *call = &event->record->call;
    const struct stream *stream = event->stream;
    if (!call_is_finished_transfer(call) || !call->bytes)
        return;
    const struct file *file = file_set_find(&drawing->analysis->met, stream, event->record);
    if (!file || file->class != PATH_APP)
        return;

    enum activity direction = call->transfer == TRANSFER_READ ? READING : WRITING;
    int64_t start = quantity(event->time);
    struct interval time = {start, start + quantity(call->duration)};
    spread(drawing->bytes[direction], reach_of(time, timeline->time, TIME_STEPS),
           (double)quantity(call->bytes));
    int64_t offset = quantity(call->offset);
    for (size_t i = 0; call->offset >= 0 && i < timeline->map_count; i++)
        if (timeline->maps[i].file == file && timeline->maps[i].direction == direction)
            draw_request(&timeline->maps[i], drawing->place, time,
                         (struct interval){offset, offset + quantity(call->bytes)});
}

static void *draw_stream(void *blank, size_t index, struct progress_sink progress)
{
    struct drawing *drawing = copy_bytes(blank, sizeof *drawing);
    const struct run *run = drawing->analysis->run;
    const struct stream *stream = run_stream(run, index);
    drawing->place = run_rank_place(run, stream->rank);
    FOR_EACH_EVENT (event, run, .kinds = KIND(RECORD_CALL), .stream = stream, .progress = progress)
        draw_event(drawing, event);
    return drawing;
}

static void add_drawing(void *blank, void *product)
{
    struct drawing *drawing = product;
    struct timeline *timeline = ((struct drawing *)blank)->timeline;
    for (int direction = 0; direction < DIRECTIONS; direction++)
        for (int step = 0; step < TIME_STEPS; step++)
            timeline->bytes[direction][drawing->place / timeline->ranks_per_row][step] +=
                drawing->bytes[direction][step];
    free(drawing);
}

static void choose_maps(struct timeline *timeline, const struct analysis *analysis)
{
    for (size_t i = 0; i < MAPPED_FILES && i < analysis->listed[PATH_APP]; i++) {
        for (int direction = WRITING; direction >= READING; direction--) {
            if (!analysis->files[i]->layouts[direction].offsets.last)
                continue;
            struct offset_map *map = &timeline->maps[timeline->map_count++];
            map->file = analysis->files[i];
            map->direction = direction;
        }
    }
}

struct timeline *timeline_create(const struct analysis *analysis,
                                 const struct progress_sink *progress)
{
    struct timeline *timeline = allocate(sizeof *timeline);
    const struct traffic *app = &analysis->classes[PATH_APP];
    if (!traffic_bytes(app))
        return timeline;
    for (int direction = 0; direction < DIRECTIONS; direction++)
        interval_widen(&timeline->time, app->flows[direction].time);
    timeline->rank_limit =
        run_rank_place(analysis->run, analysis->ranks[analysis->rank_count - 1].rank) + 1;
    timeline->has_worlds = run_size(analysis->run).worlds > 1;
    timeline->ranks_per_row = (timeline->rank_limit - 1) / RANK_ROWS_MAX + 1;
    timeline->rows = (timeline->rank_limit - 1) / timeline->ranks_per_row + 1;
    choose_maps(timeline, analysis);
    struct drawing drawing = {.analysis = analysis, .timeline = timeline};
    parallel_run(&(struct parallel_work){run_size(analysis->run).streams, draw_stream, add_drawing,
                                         &drawing, *progress});
    return timeline;
}
