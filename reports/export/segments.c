/* A heading gives counts, so a rank is read once to count. That fixes each segment's place, and the
 * rank is read again for each window of places. */
#include "reports/export/segments.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/path_resolve.h"
#include "common/base/string_map.h"
#include "reports/reader/files.h"
#include "reports/reader/transfer.h"

enum {
    WINDOW = 1 << 21 /* 64 MiB of segments */
};

struct block {
    struct segment_block shown; /* its counts are for the rank that is being read */
    uint64_t first_place;
    uint64_t seen[SIDES]; /* in this pass */
};

struct walk {
    struct exporter *exporter;
    const struct segment_format *format;
    const struct stream *first_stream; /* of the rank */
    struct string_map files;
    struct block **blocks; /* those that the rank uses */
    size_t block_count;
    struct segment *window; /* NULL while counting */
    uint64_t window_start, window_size;
    struct buffer scratch;
};

static void destroy_block(void *block)
{
    free((char *)((struct block *)block)->shown.path.data);
    free(block);
}

/* By the file's number, or where that is unknown by its name, which starts with a slash. */
static struct block *block_of(struct walk *walk, const struct event *event, const struct row *row)
{
    const struct run *run = walk->exporter->run;
    const int64_t key[] = {0, row->file};
    bool is_by_name = row->file == UNKNOWN || walk->format->takes;
    struct string_entry *entry = string_map_enter(
        &walk->files, is_by_name ? row->path : (struct text){(char *)key, sizeof key});
    if (entry->value)
        return entry->value;
    struct whereabouts where =
        row->file == UNKNOWN
            ? run_name_whereabouts(run, event->stream, event->record, &walk->scratch)
            : run_file_origin(run, row->file, &walk->scratch);
    struct text path = row->path.data ? row->path : where.path;
    struct block block = {.shown = {.path = {copy_bytes(path.data, path.size), path.size},
                                    .mount = where.mount,
                                    .id = walk->files.count}};
    return entry->value = copy_bytes(&block, sizeof block);
}

static uint64_t segments_of(const struct block *block)
{
    return block->shown.counts[WRITES] + block->shown.counts[READS];
}

static void take(struct walk *walk, const struct event *event)
{
    const struct call_record *call = &event->record->call;
    if (!call_is_finished_transfer(call) ||
        !(call->path.data ? path_is_absolute(call->path) : call->file > 0))
        return;
    int64_t start = quantity(event->time);
    struct row row;
    row_fill(&row, walk->exporter->run, event, NULL);
    if (!selection_takes(walk->exporter->selection, start, row.call, row.path, row.new_path) ||
        (walk->format->takes && !walk->format->takes(walk->exporter, event)))
        return;
    struct block *block = block_of(walk, event, &row);
    enum side side = call->transfer == TRANSFER_READ ? READS : WRITES;
    if (!walk->window) {
        if (!segments_of(block))
            ARRAY_APPEND(walk->blocks, walk->block_count, block);
        block->shown.counts[side]++;
        return;
    }
    uint64_t place = block->first_place + (side == READS ? block->shown.counts[WRITES] : 0) +
                     block->seen[side]++;
    if (place - walk->window_start < walk->window_size)
        walk->window[place - walk->window_start] = (struct segment){
            call->offset < 0 ? -1 : call->offset, call->bytes, start, start + call_span(call)};
}

static void read_rank(struct walk *walk)
{
    const struct exporter *exporter = walk->exporter;
    for (size_t i = 0; i < walk->block_count; i++)
        walk->blocks[i]->seen[WRITES] = walk->blocks[i]->seen[READS] = 0;
    for (const struct stream *stream = walk->first_stream; stream;
         stream = stream_next_of_rank(exporter->run, stream)) {
        FOR_EACH_EVENT (event, exporter->run, walk->format->kinds, BY_RANK,
                        &exporter->selection->ranks, stream,
                        .progress = walk->window ? exporter->progress : (struct progress_sink){0})
            take(walk, event);
    }
}

static void put_rank(struct walk *walk)
{
    struct exporter *exporter = walk->exporter;
    read_rank(walk);
    uint64_t places = 0;
    for (size_t i = 0; i < walk->block_count; i++) {
        walk->blocks[i]->first_place = places;
        places += segments_of(walk->blocks[i]);
    }
    exporter->events += (int64_t)places;
    walk->window_size = places < WINDOW ? places : WINDOW;
    walk->window = allocate(walk->window_size * sizeof *walk->window);
    for (size_t i = 0; i < walk->block_count; i++) {
        struct block *block = walk->blocks[i];
        block->shown.stream = walk->first_stream;
        walk->format->put_heading(exporter, &block->shown);
        for (uint64_t number = 0; number < segments_of(block) && outflow_drain(&exporter->out);
             number++) {
            uint64_t place = block->first_place + number;
            if (place % WINDOW == 0) {
                walk->window_start = place;
                read_rank(walk);
            }
            walk->format->put_segment(exporter, &block->shown, number,
                                      &walk->window[place - walk->window_start]);
        }
    }
    for (size_t i = 0; i < walk->block_count; i++)
        walk->blocks[i]->shown.counts[WRITES] = walk->blocks[i]->shown.counts[READS] = 0;
    walk->block_count = 0;
    free(walk->window);
    walk->window = NULL;
}

void export_segments(struct exporter *exporter, const struct segment_format *format)
{
    struct walk walk = {exporter, .format = format};
    for (walk.first_stream = run_stream(exporter->run, 0);
         walk.first_stream && !exporter->out.failure;
         walk.first_stream = stream_of_next_rank(exporter->run, walk.first_stream))
        put_rank(&walk);
    free(walk.blocks);
    string_map_clear(&walk.files, destroy_block);
    buffer_release(&walk.scratch);
}
