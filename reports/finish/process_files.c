#include "reports/finish/process_files.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "reports/finish/output_file.h"
#include "reports/reader/completeness.h"
#include "reports/reader/events.h"
#include "reports/text/trace_line.h"

enum {
    PENDING_PER_PROCESS = 256 * 1024,
    PENDING_IN_ALL = 8 * 1024 * 1024,
};

static const char incomplete_line[] = "# lanltrace: this run is incomplete; SUMMARY says why\n";

struct process {
    int64_t number;
    struct output_file trace, out, summary_file;
    struct open_line line;
    struct process_summary summary;
};

struct writer {
    const struct run *run;
    const char *directory;
    bool complete;
    const struct finish_settings *settings;
    struct run_contents *contents;
    struct error *error;
    struct int_map pid_uses; /* by host and pid: how many processes have had it */
    /* The stream being written. */
    const struct stream *stream;
    struct int_map alive;       /* by process number */
    struct int_map handed_over; /* the same: those that went to other tracers */
    size_t room;                /* the size of their buffers */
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
static char *claim_stem(struct writer *writer, uint32_t pid, bool is_launch)
{
    const struct host *host = writer->stream->host;
    uint64_t key = (uint64_t)host->index << 33 | (uint64_t)is_launch << 32 | pid;
    uintptr_t uses = (uintptr_t)int_map_get(&writer->pid_uses, key) + 1;
    int_map_put(&writer->pid_uses, key, (void *)uses);

    struct buffer stem = {0};
    put_format(&stem, "%s/", writer->directory);
    put_host(&stem, host->name);
    put_format(&stem, ".%" PRIu32 "%s", pid, is_launch ? "-launch" : "");
    if (uses > 1)
        put_format(&stem, "-%" PRIuPTR, uses);
    return buffer_take_string(&stem);
}

static size_t room_of(const struct process *process)
{
    return process->trace.pending.capacity + process->out.pending.capacity;
}

static struct process *start_process(struct writer *writer, const struct record *record)
{
    struct process *process = allocate(sizeof *process);
    process->number = record->process;
    bool is_launch = int_map_get(&writer->handed_over, record->process);
    char *stem = claim_stem(writer, record->pid, is_launch);
    process->trace.path = format_string("%s.trace", stem);
    process->out.path = format_string("%s.out", stem);
    process->summary_file.path = format_string("%s.summary", stem);
    free(stem);

    struct buffer *heading = &process->summary_file.pending;
    if (!writer->complete) {
        put_string(&process->trace.pending, incomplete_line);
        put_string(heading, incomplete_line);
    }
    put_format(heading, "process:      %" PRId64 ", rank %s, on ", record->pid,
               rank_name(writer->stream->rank).text);
    put_host(heading, writer->stream->host->name);
    put_char(heading, '\n');

    const struct process *parent = record->kind == RECORD_PROCESS_START
                                       ? int_map_get(&writer->alive, record->process_start.parent)
                                       : NULL;
    if (parent && parent->summary.program)
        process->summary.program = copy_string(parent->summary.program);
    if (parent && parent->summary.why_no_fast_path)
        process->summary.why_no_fast_path = copy_string(parent->summary.why_no_fast_path);
    int_map_put(&writer->alive, process->number, process);
    writer->room += room_of(process);
    writer->contents->processes += !is_launch;
    return process;
}

static void destroy_process(void *value)
{
    struct process *process = value;
    output_file_release(&process->trace);
    output_file_release(&process->out);
    output_file_release(&process->summary_file);
    process_summary_release(&process->summary);
    free(process);
}

/* A file that is too large must not cost the run the others. */
static int write_if_it_fits(struct writer *writer, struct output_file *file,
                            int (*write)(struct output_file *file, struct error *error))
{
    int status = file->is_oversized ? 0 : write(file, writer->error);
    if (status < 0 && errno == EFBIG) {
        file->is_oversized = true;
        writer->contents->oversized++;
    }
    file->pending.size = 0;
    return file->is_oversized ? 0 : status;
}

static int flush_process(struct writer *writer, struct process *process)
{
    process->line = (struct open_line){0};
    if (writer->settings->render_text &&
        write_if_it_fits(writer, &process->trace, output_file_flush) < 0)
        return -1;
    return write_if_it_fits(writer, &process->out, output_file_flush);
}

static int complete_text(struct writer *writer, struct output_file *trace)
{
    if (!writer->settings->render_text)
        return 0;
    if (access(trace->path, F_OK) != 0)
        remarks_add(&writer->contents->new_texts, copy_string(trace->path));
    return write_if_it_fits(writer, trace, output_file_complete);
}

static int flush_all(struct writer *writer)
{
    INT_MAP_FOR_EACH (struct process, process, &writer->alive) {
        if (flush_process(writer, process) < 0)
            return -1;
        buffer_release(&process->trace.pending);
        buffer_release(&process->out.pending);
    }
    writer->room = 0;
    return 0;
}

static int complete_process(struct writer *writer, struct process *process)
{
    struct transfer_totals *totals = &writer->contents->totals;
    totals->events += process->summary.totals.events;
    totals->bytes_read += process->summary.totals.bytes_read;
    totals->bytes_written += process->summary.totals.bytes_written;
    if (complete_text(writer, &process->trace) < 0 ||
        write_if_it_fits(writer, &process->out, output_file_complete) < 0)
        return -1;
    put_process_summary(&process->summary_file.pending, &process->summary, run_job(writer->run));
    return output_file_complete(&process->summary_file, writer->error);
}

static int end_process(struct writer *writer, struct process *process)
{
    int status = complete_process(writer, process);
    writer->room -= room_of(process);
    destroy_process(int_map_remove(&writer->alive, process->number));
    return status;
}

/* A continuation changes the line before it, which must then still be pending. */
static int make_room(struct writer *writer, struct process *process, const struct record *record)
{
    if (record->kind == RECORD_CALL && record->call.flags & CALL_CONTINUES)
        return 0;
    if (writer->room > PENDING_IN_ALL)
        return flush_all(writer);
    if (process->trace.pending.size + process->out.pending.size > PENDING_PER_PROCESS)
        return flush_process(writer, process);
    return 0;
}

static int add_record(struct writer *writer, const struct record *record)
{
    if (record->kind == RECORD_NOTE) {
        notes_add(&writer->contents->notes, writer->run, writer->stream->rank, record);
        struct process *concerned = int_map_get(&writer->alive, record->process);
        if (concerned)
            process_summary_add(&concerned->summary, record, &writer->stream->sites);
        return 0;
    }
    struct process *process = int_map_get(&writer->alive, record->process);
    if (!process)
        process = start_process(writer, record);
    if (make_room(writer, process, record) < 0)
        return -1;
    writer->room -= room_of(process);
    if (record->kind == RECORD_OUTPUT)
        put_bytes(&process->out.pending, record->output.bytes.data, record->output.bytes.size);
    else if (writer->settings->render_text)
        put_trace_line(&process->trace.pending, &process->line, record, writer->stream->wall_offset,
                       &writer->stream->sites);
    writer->room += room_of(process);
    process_summary_add(&process->summary, record, &writer->stream->sites);
    return record->kind == RECORD_PROCESS_END ? end_process(writer, process) : 0;
}

/* Without text, the tracer's own totals spare us decoding the calls. They cannot serve for a
 * stream with a part missing, whose summary must agree with the calls that are left. */
static uint32_t kinds_to_read(const struct writer *writer)
{
    uint32_t kinds = KIND(RECORD_PROCESS_START) | KIND(RECORD_PROGRAM) | KIND(RECORD_PROCESS_END) |
                     KIND(RECORD_OUTPUT) | KIND(RECORD_UNCAPTURED) | KIND(RECORD_ROUTES) |
                     KIND(RECORD_NOTE) | KIND(RECORD_SITE_COUNTS) | WITH_LIBRARY_CALLS;
    if (writer->settings->render_text)
        return kinds | KIND(RECORD_CALL) | KIND(RECORD_SIGNAL);
    bool totals_serve = stream_totals_are_true(writer->run, writer->stream);
    return kinds | KIND(totals_serve ? RECORD_TOTALS : RECORD_CALL);
}

static void find_handed_over(struct writer *writer)
{
    struct run_size size = run_size(writer->run);
    if (size.worlds == 1 && size.streams == size.ranks)
        return;
    FOR_EACH_EVENT (event, writer->run, .kinds = KIND(RECORD_PROCESS_END), .stream = writer->stream)
        if (event->record->process_end.wait_status == UNKNOWN)
            int_map_put(&writer->handed_over, event->record->process, writer);
}

static int write_stream(struct writer *writer)
{
    int status = 0;
    find_handed_over(writer);
    FOR_EACH_EVENT (event, writer->run, .kinds = kinds_to_read(writer), .stream = writer->stream,
                    .progress = writer->settings->progress, .needs_no_time = true)
        if ((status = add_record(writer, event->record)) < 0)
            break;
    INT_MAP_FOR_EACH (struct process, process, &writer->alive)
        status = status ? status : complete_process(writer, process);
    int_map_clear(&writer->alive, destroy_process);
    int_map_clear(&writer->handed_over, NULL);
    writer->room = 0;
    return status;
}

void run_contents_release(struct run_contents *contents)
{
    notes_release(&contents->notes);
    remarks_release(&contents->new_texts);
}

int process_files_write(const struct run *run, const char *directory, bool complete,
                        const struct finish_settings *settings, struct run_contents *contents,
                        struct error *error)
{
    struct writer writer = {.run = run,
                            .directory = directory,
                            .complete = complete,
                            .settings = settings,
                            .contents = contents,
                            .error = error};
    int status = 0;
    for (size_t i = 0; status == 0 && (writer.stream = run_stream(run, i)); i++)
        status = write_stream(&writer);
    int_map_clear(&writer.pid_uses, NULL);
    return status;
}
