/* The text of darshan-dxt-parser: for each rank and file, a heading, the writes, then the reads.
 *
 * A heading gives counts, so a rank is read once to count. That fixes each line's place, and the
 * rank is read again for each window of places. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/path_resolve.h"
#include "common/base/quote.h"
#include "common/base/shell_quote.h"
#include "common/base/string_map.h"
#include "reports/export/exporter.h"
#include "reports/reader/files.h"
#include "reports/reader/transfer.h"

enum {
    WINDOW = 1 << 21, /* 64 MiB of segments */
    WRITES = 0,
    READS,
    SIDES,
};

struct segment {
    int64_t offset, length, start, end;
};

/* A file, and its lines for the rank that is being read. */
struct block {
    char *path;
    size_t path_size;
    const struct mount *mount; /* or NULL */
    uint64_t id;
    uint64_t counts[SIDES];
    uint64_t first_place;
    uint64_t seen[SIDES]; /* in this pass */
};

struct dxt {
    struct exporter *exporter;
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
    free(((struct block *)block)->path);
    free(block);
}

/* By the file's number, or where that is unknown by its name, which starts with a slash. */
static struct block *block_of(struct dxt *dxt, const struct event *event, const struct row *row)
{
    const struct run *run = dxt->exporter->run;
    const int64_t key[] = {0, row->file};
    struct string_entry *entry = string_map_enter(
        &dxt->files, row->file == UNKNOWN ? row->path : (struct text){(char *)key, sizeof key});
    if (entry->value)
        return entry->value;
    struct whereabouts where =
        row->file == UNKNOWN
            ? run_name_whereabouts(run, event->stream, event->record, &dxt->scratch)
            : run_file_origin(run, row->file, &dxt->scratch);
    struct text path = row->path.data ? row->path : where.path;
    struct block block = {.path = copy_bytes(path.data, path.size),
                          .path_size = path.size,
                          .mount = where.mount,
                          .id = dxt->files.count};
    return entry->value = copy_bytes(&block, sizeof block);
}

static void take(struct dxt *dxt, const struct event *event)
{
    const struct call_record *call = &event->record->call;
    if (!call_is_finished_transfer(call) ||
        !(call->path.data ? path_is_absolute(call->path) : call->file > 0))
        return;
    int64_t start = quantity(event->time);
    struct row row;
    row_fill(&row, dxt->exporter->run, event, NULL);
    if (!selection_takes(dxt->exporter->selection, start, row.call, row.path, row.new_path))
        return;
    struct block *block = block_of(dxt, event, &row);
    int side = call->transfer == TRANSFER_READ ? READS : WRITES;
    if (!dxt->window) {
        if (!block->counts[WRITES] && !block->counts[READS])
            ARRAY_APPEND(dxt->blocks, dxt->block_count, block);
        block->counts[side]++;
        return;
    }
    uint64_t place =
        block->first_place + (side == READS ? block->counts[WRITES] : 0) + block->seen[side]++;
    if (place - dxt->window_start < dxt->window_size)
        dxt->window[place - dxt->window_start] = (struct segment){
            call->offset < 0 ? -1 : call->offset, call->bytes, start, start + call_span(call)};
}

static void read_rank(struct dxt *dxt)
{
    const struct exporter *exporter = dxt->exporter;
    for (size_t i = 0; i < dxt->block_count; i++)
        dxt->blocks[i]->seen[WRITES] = dxt->blocks[i]->seen[READS] = 0;
    for (const struct stream *stream = dxt->first_stream; stream;
         stream = stream->ends_rank ? NULL : run_stream(exporter->run, stream->index + 1)) {
        FOR_EACH_EVENT (event, exporter->run, KIND(RECORD_CALL), BY_RANK,
                        &exporter->selection->ranks, stream,
                        .progress = dxt->window ? exporter->progress : (struct progress_sink){0})
            take(dxt, event);
    }
}

static void put_heading(struct dxt *dxt, const struct block *block)
{
    struct exporter *exporter = dxt->exporter;
    struct buffer *text = &exporter->out.text;
    const struct mount *mount = block->mount;
    put_format(text, "\n# DXT, file_id: %" PRIu64 ", file_name: ", block->id);
    put_cached_name(text, &exporter->names, (struct text){block->path, block->path_size});
    put_format(text, "\n# DXT, rank: %" PRIu64 ", hostname: ",
               run_rank_place(exporter->run, dxt->first_stream->rank));
    put_cached_name(text, &exporter->names, text_of(dxt->first_stream->host->name));
    put_format(text, "\n# DXT, write_count: %" PRIu64 ", read_count: %" PRIu64 "\n# DXT, mnt_pt: ",
               block->counts[WRITES], block->counts[READS]);
    put_cached_name(text, &exporter->names, text_of(mount ? mount->point : "UNKNOWN"));
    put_string(text, ", fs_type: ");
    put_cached_name(text, &exporter->names, text_of(mount ? mount->type : "UNKNOWN"));
    put_string(text, "\n# Module    Rank  Wt/Rd  Segment          Offset       Length    Start(s)"
                     "      End(s)\n");
}

/* Moves what was added since `start` to the right of a column, with at least a space before it. */
static void align_right(struct buffer *text, size_t start, size_t width)
{
    size_t size = text->size - start, gap = size < width ? width - size : 1;
    char *field = buffer_room(text, gap) - size;
    memmove(field + gap, field, size);
    memset(field, ' ', gap);
    text->size += gap;
}

static void put_number(struct buffer *text, int64_t value, size_t width)
{
    size_t start = text->size;
    put_signed(text, value);
    align_right(text, start, width);
}

static void put_time(struct buffer *text, int64_t ns)
{
    size_t start = text->size;
    put_seconds(text, ns);
    align_right(text, start, 12);
}

static void put_line(struct dxt *dxt, const struct block *block, uint64_t line)
{
    struct buffer *text = &dxt->exporter->out.text;
    const struct segment *segment = &dxt->window[block->first_place + line - dxt->window_start];
    bool reads = line >= block->counts[WRITES];
    put_string(text, " X_POSIX");
    put_number(text, (int64_t)run_rank_place(dxt->exporter->run, dxt->first_stream->rank), 8);
    put_string(text, reads ? "   read" : "  write");
    put_number(text, (int64_t)(line - (reads ? block->counts[WRITES] : 0)), 9);
    put_number(text, segment->offset, 16);
    put_number(text, segment->length, 16);
    put_time(text, segment->start);
    put_time(text, segment->end);
    put_char(text, '\n');
}

static uint64_t lines_of(const struct block *block)
{
    return block->counts[WRITES] + block->counts[READS];
}

static void put_rank(struct dxt *dxt)
{
    struct exporter *exporter = dxt->exporter;
    read_rank(dxt);
    uint64_t places = 0;
    for (size_t i = 0; i < dxt->block_count; i++) {
        dxt->blocks[i]->first_place = places;
        places += lines_of(dxt->blocks[i]);
    }
    exporter->events += (int64_t)places;
    dxt->window_size = places < WINDOW ? places : WINDOW;
    dxt->window = allocate(dxt->window_size * sizeof *dxt->window);
    for (size_t i = 0; i < dxt->block_count; i++) {
        const struct block *block = dxt->blocks[i];
        put_heading(dxt, block);
        for (uint64_t line = 0; line < lines_of(block) && outflow_drain(&exporter->out); line++) {
            uint64_t place = block->first_place + line;
            if (place % WINDOW == 0) {
                dxt->window_start = place;
                read_rank(dxt);
            }
            put_line(dxt, block, line);
        }
    }
    for (size_t i = 0; i < dxt->block_count; i++)
        dxt->blocks[i]->counts[WRITES] = dxt->blocks[i]->counts[READS] = 0;
    dxt->block_count = 0;
    free(dxt->window);
    dxt->window = NULL;
}

static void put_preamble(struct exporter *exporter)
{
    const struct run *run = exporter->run;
    struct buffer *text = &exporter->out.text;
    char *command = shell_join(run_job(run)->command);
    put_missing_as_comments(exporter);
    put_string(text, "# exe: ");
    put_sentence(text, text_of(command));
    put_format(text, "\n# start_time: %" PRId64 "\n", run_start_wall_ns(run) / SECOND_NS);
    if (run_job(run)->ended_wall_ns)
        put_format(text, "# end_time: %" PRId64 "\n", run_job(run)->ended_wall_ns / SECOND_NS);
    put_format(text, "# nprocs: %" PRIu64 "\n",
               run_size(run).job_size ? run_size(run).job_size : run_size(run).ranks);
    static const char rule[] = "# ***************************************************\n";
    put_format(text, "\n%s# DXT_POSIX module data\n%s", rule, rule);
    free(command);
}

void export_dxt(struct exporter *exporter)
{
    const struct run *run = exporter->run;
    struct dxt dxt = {.exporter = exporter};
    put_preamble(exporter);
    for (size_t i = 0; !exporter->out.failure && (dxt.first_stream = run_stream(run, i)); i++)
        if (i == 0 || run_stream(run, i - 1)->ends_rank)
            put_rank(&dxt);
    free(dxt.blocks);
    string_map_clear(&dxt.files, destroy_block);
    buffer_release(&dxt.scratch);
}
