#include "reports/finish/trace_files.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/base/parallel.h"
#include "common/base/whole_file.h"
#include "reports/reader/events.h"
#include "reports/text/trace_line.h"

enum {
    PENDING_PER_PROCESS = 256 * 1024,
    PENDING_IN_ALL = 8 * 1024 * 1024,
    SAMPLES = 64,
    /* A disk with this much room for each event needs no closer look. */
    AMPLE_BYTES_AN_EVENT = 4096,
};

#define LINE_KINDS                                                                                 \
    (KIND(RECORD_CALL) | KIND(RECORD_SIGNAL) | KIND(RECORD_PROCESS_END) | WITH_LIBRARY_CALLS)

/* A whole stream, which its thread writes as it goes; or a frame of one that is too large a share
 * of the work, whose text waits for its turn. */
struct part {
    const struct stream *stream;
    struct frame_range frames;
};

struct writing {
    const struct run *run;
    bool complete;
    struct run_contents *contents;
    struct part *parts;
    size_t part_count;
    _Atomic uint64_t oversized;
    atomic_int cause; /* of the first failure */
    struct error *error;
};

struct lines {
    struct buffer text;
    struct open_line last;
    struct trace_file *file; /* NULL if the stream's totals leave the process out */
};

struct rendering {
    struct writing *writing;
    const struct part *part;
    struct int_map lines; /* by process number */
    size_t size;          /* of their texts */
    bool is_put_off;      /* its text was too large to wait */
};

static void write_pending(struct writing *writing, struct output_file *file,
                          int (*write)(struct output_file *file, struct error *error))
{
    struct error error;
    uint64_t oversized = 0;
    if (!writing->cause && output_file_write_if_it_fits(file, write, &oversized, &error) < 0 &&
        atomic_compare_exchange_strong(&writing->cause, &(int){0}, errno))
        *writing->error = error;
    writing->oversized += oversized;
    file->pending.size = 0;
}

static void start_file(struct writing *writing, struct trace_file *file)
{
    if (file->is_started)
        return;
    file->is_started = true;
    file->is_new = access(file->output.path, F_OK) != 0;
    if (writing->complete)
        return;
    put_string(&file->output.pending, INCOMPLETE_LINE);
    write_pending(writing, &file->output, output_file_flush);
    buffer_release(&file->output.pending);
}

static void flush_lines(struct rendering *rendering, struct lines *lines)
{
    if (lines->file && lines->text.size) {
        start_file(rendering->writing, lines->file);
        lines->file->output.pending = lines->text;
        write_pending(rendering->writing, &lines->file->output, output_file_flush);
        lines->file->output.pending = (struct buffer){0};
    }
    lines->text.size = 0;
    lines->last = (struct open_line){0};
}

static void destroy_lines(void *lines)
{
    buffer_release(&((struct lines *)lines)->text);
    free(lines);
}

static void flush_all(struct rendering *rendering)
{
    INT_MAP_FOR_EACH (struct lines, lines, &rendering->lines)
        flush_lines(rendering, lines);
    int_map_clear(&rendering->lines, destroy_lines);
    rendering->size = 0;
}

static struct int_map *files_of(const struct rendering *rendering)
{
    return &rendering->writing->contents->trace_files[rendering->part->stream->index];
}

/* Returns false if the text has grown too large, and may not be written yet. */
static bool render(struct rendering *rendering, bool may_write, struct progress_sink progress)
{
    const struct stream *stream = rendering->part->stream;
    FOR_EACH_EVENT (event, rendering->writing->run, .kinds = LINE_KINDS, .stream = stream,
                    .frames = rendering->part->frames, .progress = progress,
                    .needs_no_time = true) {
        const struct record *record = event->record;
        /* A continuation changes the line before it, which must then still be pending. */
        bool may_flush = may_write && !record_continues(record);
        if (may_flush && rendering->size > PENDING_IN_ALL)
            flush_all(rendering);
        if (rendering->writing->cause || (!may_write && rendering->size > PENDING_IN_ALL))
            break;
        struct lines *lines = int_map_enter(&rendering->lines, record->process, sizeof *lines);
        if (!lines->text.data)
            lines->file = int_map_get(files_of(rendering), record->process);
        if (may_flush && lines->text.size > PENDING_PER_PROCESS)
            flush_lines(rendering, lines);
        rendering->size -= lines->text.capacity;
        put_trace_line(&lines->text, &lines->last, record, stream->wall_offset, &stream->sites);
        rendering->size += lines->text.capacity;
    }
    return may_write || rendering->size <= PENDING_IN_ALL;
}

static void end_part(struct rendering *rendering)
{
    const struct part *part = rendering->part;
    flush_all(rendering);
    if (part->frames.limit && part->frames.limit < stream_frame_count(part->stream))
        return;
    INT_MAP_FOR_EACH (struct trace_file, file, files_of(rendering)) {
        start_file(rendering->writing, file);
        write_pending(rendering->writing, &file->output, output_file_complete);
    }
}

static void *produce(void *context, size_t index, struct progress_sink progress)
{
    struct writing *writing = context;
    struct rendering *rendering = allocate(sizeof *rendering);
    *rendering = (struct rendering){.writing = writing, .part = &writing->parts[index]};
    bool is_whole = !rendering->part->frames.limit;
    rendering->is_put_off = !render(rendering, is_whole, progress);
    if (is_whole)
        end_part(rendering);
    if (rendering->is_put_off) {
        int_map_clear(&rendering->lines, destroy_lines);
        rendering->size = 0;
    }
    return rendering;
}

static void consume(void *context, void *product)
{
    (void)context;
    struct rendering *rendering = product;
    if (rendering->is_put_off)
        render(rendering, true, (struct progress_sink){0});
    if (rendering->part->frames.limit)
        end_part(rendering);
    free(rendering);
}

static size_t count_frames(const struct run *run)
{
    size_t count = 0;
    for (size_t i = 0; i < run_size(run).streams; i++)
        count += stream_frame_count(run_stream(run, i));
    return count;
}

static void divide(struct writing *writing)
{
    size_t cores = parallel_cores();
    size_t share = cores > 1 ? count_frames(writing->run) / cores / 2 : SIZE_MAX;
    const struct stream *stream;
    for (size_t i = 0; (stream = run_stream(writing->run, i)); i++) {
        size_t frames = stream_frame_count(stream);
        if (frames <= share)
            ARRAY_APPEND(writing->parts, writing->part_count, (struct part){.stream = stream});
        for (size_t frame = 0; frames > share && frame < frames; frame++)
            ARRAY_APPEND(writing->parts, writing->part_count,
                         (struct part){stream, {frame, frame + 1}});
    }
}

static void remove_new_files(const struct run_contents *contents)
{
    for (size_t i = 0; i < contents->stream_count; i++) {
        INT_MAP_FOR_EACH (struct trace_file, file, &contents->trace_files[i]) {
            draft_discard(file->output.draft);
            file->output.draft = NULL;
            if (file->is_new)
                unlink(file->output.path);
        }
    }
}

int trace_files_write(const struct run *run, bool complete, struct progress_sink progress,
                      struct run_contents *contents, struct error *error)
{
    struct writing writing = {
        .run = run, .complete = complete, .contents = contents, .error = error};
    divide(&writing);
    parallel_run(&(struct parallel_work){writing.part_count, produce, consume, &writing, progress});
    free(writing.parts);
    contents->oversized += writing.oversized;
    if (!writing.cause)
        return 0;
    remove_new_files(contents);
    errno = writing.cause;
    return -1;
}

/* Over frames that are spread evenly through the run. */
static double bytes_an_event(const struct run *run)
{
    size_t step = count_frames(run) / SAMPLES + 1, frame = 0;
    uint64_t bytes = 0, events = 0;
    struct buffer text = {0};
    const struct stream *stream;
    for (size_t i = 0; (stream = run_stream(run, i)); i++, frame -= stream_frame_count(stream)) {
        for (; frame < stream_frame_count(stream); frame += step) {
            struct open_line last = {0};
            FOR_EACH_EVENT (event, run, .kinds = LINE_KINDS, .stream = stream,
                            .frames = {frame, frame + 1}, .needs_no_time = true) {
                if (!trace_line_takes(&last, event->record))
                    text.size = 0;
                bytes -= text.size;
                put_trace_line(&text, &last, event->record, stream->wall_offset, &stream->sites);
                bytes += text.size;
                events++;
            }
        }
    }
    buffer_release(&text);
    return events ? (double)bytes / (double)events : 0;
}

uint64_t trace_files_shortfall(const struct run *run, const char *directory,
                               const struct run_contents *contents)
{
    struct statvfs disk;
    if (statvfs(directory, &disk) != 0 || !disk.f_blocks)
        return 0;
    uint64_t room = disk.f_bavail * disk.f_frsize;
    if (room / AMPLE_BYTES_AN_EVENT >= contents->totals.events)
        return 0;
    struct stat replaced;
    for (size_t i = 0; i < contents->stream_count; i++)
        INT_MAP_FOR_EACH (struct trace_file, file, &contents->trace_files[i])
            room += lstat(file->output.path, &replaced) == 0 ? replaced.st_size : 0;
    double lacking = bytes_an_event(run) * (double)contents->totals.events - (double)room;
    return lacking <= 0 ? 0 : lacking < 0x1p62 ? (uint64_t)lacking : UINT64_C(1) << 62;
}
