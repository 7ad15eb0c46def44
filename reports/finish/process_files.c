#include "reports/finish/process_files.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/base/parallel.h"
#include "reports/finish/output_file.h"
#include "reports/reader/completeness.h"
#include "reports/reader/events.h"

enum {
    PENDING_PER_PROCESS = 256 * 1024,
    PENDING_IN_ALL = 8 * 1024 * 1024,
};

struct process {
    int64_t number;
    uint32_t pid;
    bool is_launch; /* it went on under another tracer */
    struct output_file out, summary_file;
    struct process_summary *summary; /* until it ends */
};

struct writing {
    const struct run *run;
    const char *directory;
    bool complete;
    struct run_contents *contents;
    struct int_map pid_uses; /* by host and pid: how many processes have had it */
    atomic_int cause;        /* of the first failure */
    struct error *error;
};

/* One stream's files, as drafts. Their names must wait for those of the streams before it. */
struct writer {
    struct writing *writing;
    const struct stream *stream;
    struct process **all;
    size_t count;
    struct int_map alive;       /* by process number */
    struct int_map handed_over; /* the same: those that went to other tracers */
    size_t room;                /* the size of their buffers */
    struct transfer_totals totals;
    struct notes notes;
    uint64_t oversized;
    struct error error;
};

/* Host names come from the records: only bytes that are harmless in a file name pass as is. */
static void put_host(struct buffer *buffer, const char *host)
{
    for (const char *at = host; *at; at++) {
        bool plain = isalnum((unsigned char)*at) || (at > host && strchr("._-", *at));
        put_format(buffer, plain ? "%c" : "%%%02X", (unsigned char)*at);
    }
}

/* "RUN/HOST.PID", or "RUN/HOST.PID-2" for the second process with that pid. What a process did
 * before it went to another tracer is in "RUN/HOST.PID-launch". */
static char *path_of(const struct writer *writer, const struct process *process, uintptr_t use,
                     const char *suffix)
{
    struct buffer path = {0};
    put_format(&path, "%s/", writer->writing->directory);
    put_host(&path, writer->stream->host->name);
    put_format(&path, ".%" PRIu32 "%s", process->pid, process->is_launch ? "-launch" : "");
    if (use > 1)
        put_format(&path, "-%" PRIuPTR, use);
    put_string(&path, suffix);
    return buffer_take_string(&path);
}

static void name_files(const struct writer *writer, struct process *process, uintptr_t use)
{
    free(process->out.path);
    free(process->summary_file.path);
    process->out.path = path_of(writer, process, use, ".out");
    process->summary_file.path = path_of(writer, process, use, ".summary");
}

static struct process *start_process(struct writer *writer, const struct record *record)
{
    struct process *process = allocate(sizeof *process);
    *process = (struct process){.number = record->process,
                                .pid = record->pid,
                                .is_launch = int_map_get(&writer->handed_over, record->process),
                                .summary = allocate(sizeof *process->summary)};
    name_files(writer, process, 1);
    struct buffer *heading = &process->summary_file.pending;
    put_format(heading, "%sprocess:      %" PRId64 ", rank %s, on ",
               writer->writing->complete ? "" : INCOMPLETE_LINE, record->pid,
               rank_name(writer->stream->rank).text);
    put_host(heading, writer->stream->host->name);
    put_char(heading, '\n');
    const struct process *parent = record->kind == RECORD_PROCESS_START
                                       ? int_map_get(&writer->alive, record->process_start.parent)
                                       : NULL;
    if (parent && parent->summary->program)
        process->summary->program = copy_string(parent->summary->program);
    if (parent && parent->summary->why_no_fast_path)
        process->summary->why_no_fast_path = copy_string(parent->summary->why_no_fast_path);
    int_map_put(&writer->alive, process->number, process);
    ARRAY_APPEND(writer->all, writer->count, process);
    return process;
}

static void check(struct writer *writer, int status)
{
    if (status < 0 && atomic_compare_exchange_strong(&writer->writing->cause, &(int){0}, errno))
        *writer->writing->error = writer->error;
}

static void write_output(struct writer *writer, struct process *process,
                         int (*write)(struct output_file *file, struct error *error))
{
    check(writer,
          output_file_write_if_it_fits(&process->out, write, &writer->oversized, &writer->error));
}

static void release_output(struct writer *writer, struct process *process)
{
    write_output(writer, process, output_file_flush);
    writer->room -= process->out.pending.capacity;
    buffer_release(&process->out.pending);
}

static void add_totals(struct transfer_totals *sum, const struct transfer_totals *more)
{
    sum->events += more->events;
    sum->bytes_read += more->bytes_read;
    sum->bytes_written += more->bytes_written;
}

static void end_process(struct writer *writer, struct process *process)
{
    add_totals(&writer->totals, &process->summary->totals);
    release_output(writer, process);
    put_process_summary(&process->summary_file.pending, process->summary,
                        run_job(writer->writing->run));
    check(writer, output_file_flush(&process->summary_file, &writer->error));
    buffer_release(&process->summary_file.pending);
    process_summary_release(process->summary);
    free(process->summary);
}

static void add_output(struct writer *writer, struct process *process, struct text bytes)
{
    writer->room -= process->out.pending.capacity;
    put_bytes(&process->out.pending, bytes.data, bytes.size);
    writer->room += process->out.pending.capacity;
    if (writer->room > PENDING_IN_ALL) {
        INT_MAP_FOR_EACH (struct process, each, &writer->alive)
            release_output(writer, each);
    } else if (process->out.pending.size > PENDING_PER_PROCESS) {
        write_output(writer, process, output_file_flush);
    }
}

static void add_record(struct writer *writer, const struct record *record)
{
    struct process *process = int_map_get(&writer->alive, record->process);
    if (KIND(record->kind) & NOTE_RECORDS)
        notes_add(&writer->notes, writer->writing->run, writer->stream->rank, record);
    else if (!process)
        process = start_process(writer, record);
    if (!process)
        return;
    process_summary_add(process->summary, record, &writer->stream->sites);
    if (record->kind == RECORD_OUTPUT)
        add_output(writer, process, record->output.bytes);
    else if (record->kind == RECORD_PROCESS_END)
        end_process(writer, int_map_remove(&writer->alive, process->number));
}

/* The tracer's own totals spare us decoding the calls. They cannot serve for a stream with a part
 * missing, whose summary must agree with the calls that are left. */
static uint32_t kinds_to_read(const struct writer *writer)
{
    bool totals_serve = stream_totals_are_true(writer->writing->run, writer->stream);
    return KIND(RECORD_PROCESS_START) | KIND(RECORD_PROGRAM) | KIND(RECORD_PROCESS_END) |
           KIND(RECORD_OUTPUT) | KIND(RECORD_UNCAPTURED) | KIND(RECORD_ROUTES) | NOTE_RECORDS |
           KIND(RECORD_SITE_COUNTS) | WITH_LIBRARY_CALLS |
           (totals_serve ? KIND(RECORD_TOTALS) : KIND(RECORD_CALL) | KIND(RECORD_SIGNAL));
}

static void find_handed_over(struct writer *writer)
{
    const struct run *run = writer->writing->run;
    struct run_size size = run_size(run);
    if (size.worlds == 1 && size.streams == size.ranks)
        return;
    FOR_EACH_EVENT (event, run, .kinds = KIND(RECORD_PROCESS_END), .stream = writer->stream)
        if (event->record->process_end.wait_status == UNKNOWN)
            int_map_put(&writer->handed_over, event->record->process, writer);
}

static void *write_drafts(void *context, size_t index, struct progress_sink progress)
{
    struct writer *writer = allocate(sizeof *writer);
    struct writing *writing = writer->writing = context;
    writer->stream = run_stream(writing->run, index);
    find_handed_over(writer);
    FOR_EACH_EVENT (event, writing->run, .kinds = kinds_to_read(writer), .stream = writer->stream,
                    .progress = progress, .needs_no_time = true) {
        if (writing->cause)
            break;
        add_record(writer, event->record);
    }
    INT_MAP_FOR_EACH (struct process, process, &writer->alive)
        end_process(writer, process);
    int_map_clear(&writer->alive, NULL);
    int_map_clear(&writer->handed_over, NULL);
    return writer;
}

static void complete_process(struct writer *writer, struct process *process)
{
    struct writing *writing = writer->writing;
    uint64_t key = (uint64_t)writer->stream->host->index << 33 |
                   (uint64_t)process->is_launch << 32 | process->pid;
    uintptr_t use = (uintptr_t)int_map_get(&writing->pid_uses, key) + 1;
    int_map_put(&writing->pid_uses, key, (void *)use);
    if (use > 1)
        name_files(writer, process, use);
    write_output(writer, process, output_file_complete);
    check(writer, output_file_complete(&process->summary_file, &writer->error));
    struct trace_file *trace = int_map_enter(&writing->contents->trace_files[writer->stream->index],
                                             process->number, sizeof *trace);
    if (!trace->output.path)
        trace->output.path = path_of(writer, process, use, ".trace");
    writing->contents->processes += !process->is_launch;
}

static void complete_stream(void *context, void *product)
{
    struct writing *writing = context;
    struct writer *writer = product;
    for (size_t i = 0; i < writer->count; i++) {
        if (!writing->cause)
            complete_process(writer, writer->all[i]);
        output_file_release(&writer->all[i]->out);
        output_file_release(&writer->all[i]->summary_file);
        free(writer->all[i]);
    }
    add_totals(&writing->contents->totals, &writer->totals);
    writing->contents->oversized += writer->oversized;
    notes_take(&writing->contents->notes, &writer->notes, writer->stream->rank);
    free(writer->all);
    free(writer);
}

static void destroy_trace_file(void *file)
{
    output_file_release(&((struct trace_file *)file)->output);
    free(file);
}

void run_contents_release(struct run_contents *contents)
{
    notes_release(&contents->notes);
    for (size_t i = 0; i < contents->stream_count; i++)
        int_map_clear(&contents->trace_files[i], destroy_trace_file);
    free(contents->trace_files);
    free(contents->why_no_text);
    *contents = (struct run_contents){0};
}

int process_files_write(const struct run *run, const char *directory, bool complete,
                        struct progress_sink progress, struct run_contents *contents,
                        struct error *error)
{
    struct writing writing = {.run = run,
                              .directory = directory,
                              .complete = complete,
                              .contents = contents,
                              .error = error};
    contents->stream_count = run_size(run).streams;
    contents->trace_files = allocate(contents->stream_count * sizeof *contents->trace_files);
    parallel_run(&(struct parallel_work){contents->stream_count, write_drafts, complete_stream,
                                         &writing, progress});
    int_map_clear(&writing.pid_uses, NULL);
    return writing.cause ? -1 : 0;
}
