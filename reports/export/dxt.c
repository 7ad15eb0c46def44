/* The text of darshan-dxt-parser: for each rank and file, a heading, the writes, then the reads. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/quote.h"
#include "common/base/shell_quote.h"
#include "reports/export/darshan_log.h"
#include "reports/export/segments.h"

static void put_heading(struct exporter *exporter, const struct segment_block *block)
{
    struct buffer *text = &exporter->out.text;
    const struct mount *mount = block->mount;
    put_format(text, "\n# DXT, file_id: %" PRIu64 ", file_name: ", block->id);
    put_cached_name(text, &exporter->names, block->path);
    put_format(text, "\n# DXT, rank: %" PRIu64 ", hostname: ",
               run_rank_place(exporter->run, block->stream->rank));
    put_cached_name(text, &exporter->names, text_of(block->stream->host->name));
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

static void put_line(struct exporter *exporter, const struct segment_block *block, uint64_t line,
                     const struct segment *segment)
{
    struct buffer *text = &exporter->out.text;
    bool reads = line >= block->counts[WRITES];
    put_string(text, " X_POSIX");
    put_number(text, (int64_t)run_rank_place(exporter->run, block->stream->rank), 8);
    put_string(text, reads ? "   read" : "  write");
    put_number(text, (int64_t)(line - (reads ? block->counts[WRITES] : 0)), 9);
    put_number(text, segment->offset, 16);
    put_number(text, segment->length, 16);
    put_time(text, segment->start);
    put_time(text, segment->end);
    put_char(text, '\n');
}

static void put_preamble(struct exporter *exporter)
{
    const struct run *run = exporter->run;
    struct buffer *text = &exporter->out.text;
    char *command = shell_join(run_job(run)->command);
    put_string(text, "# darshan log version: " DARSHAN_LOG_VERSION "\n");
    put_missing_as_comments(run, text);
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
    put_preamble(exporter);
    export_segments(exporter,
                    &(struct segment_format){KIND(RECORD_CALL), NULL, put_heading, put_line});
}
