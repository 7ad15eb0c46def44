/* One JSON object a line for each logged call or transfer, in corrected time order. */
#include <errno.h>
#include <stdlib.h>

#include "common/memory.h"
#include "filters/syscall.h"
#include "reports/export/export.h"
#include "reports/export/json_names.h"
#include "reports/run/merge.h"
#include "reports/text/names.h"

enum {
    BYTES_PER_WRITE = 64 * 1024
};

struct jsonl {
    struct buffer text;
    struct json_names *names;
    struct json_name *hosts; /* by host */
    struct json_name *paths; /* by stream */
};

static inline void put_number(struct buffer *text, const char *key, int64_t value)
{
    put_string(text, key);
    if (value == UNKNOWN)
        put_string(text, "null");
    else
        put_signed(text, value);
}

static void put_outcome(struct buffer *text, const struct call_record *call)
{
    bool failed = result_is_error(call->result);
    put_number(text, ",\"duration_ns\":", call->duration);
    put_number(text, ",\"ret\":", failed ? -1 : call->result);
    if (failed) {
        put_string(text, ",\"errno\":\"");
        put_errno(text, -call->result);
        put_char(text, '"');
    }
}

static void put_subject(struct jsonl *jsonl, const struct stream *stream,
                        const struct call_record *call)
{
    struct buffer *text = &jsonl->text;
    if (call->path.data || call->fd >= 0 ||
        syscall_find_argument(syscall_row(call->number), ARG_PATH, 0) >= 0) {
        put_string(text, ",\"path\":");
        put_json_name(text, jsonl->names, &jsonl->paths[stream->index], call->path);
    }
    if (call->fd >= 0)
        put_number(text, ",\"fd\":", call->fd);
    if (call->transfer == TRANSFER_READ || call->transfer == TRANSFER_WRITE) {
        put_string(text,
                   call->transfer == TRANSFER_READ ? ",\"op\":\"read\"" : ",\"op\":\"write\"");
        put_number(text, ",\"offset\":", call->offset);
        put_number(text, ",\"bytes\":", call->bytes);
    }
}

static void put_event(struct jsonl *jsonl, const struct event *event)
{
    struct buffer *text = &jsonl->text;
    const struct record *record = event->record;
    const struct host *host = event->stream->host;
    put_number(text, "{\"rank\":", event->stream->rank);
    put_string(text, ",\"host\":");
    put_json_name(text, jsonl->names, &jsonl->hosts[host->index], text_of(host->name));
    put_number(text, ",\"pid\":", record->pid);
    put_number(text, ",\"tid\":", record->tid);
    put_string(text, ",\"call\":\"");
    put_string(text, syscall_row(record->call.number)->name);
    put_number(text, "\",\"start_ns\":", event->time);
    put_outcome(text, &record->call);
    put_subject(jsonl, event->stream, &record->call);
    put_string(text, "}\n");
}

/* Returns 0 or an errno value. */
static int write_text(struct buffer *text, FILE *file)
{
    size_t size = text->size;
    text->size = 0;
    return size && fwrite(text->data, 1, size, file) < size ? errno : 0;
}

static void destroy_latest(struct json_name *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        json_name_release(&names[i]);
    free(names);
}

int export_jsonl(const struct run *run, const struct export_destination *destination)
{
    struct jsonl jsonl = {.names = json_names_create(),
                          .hosts = allocate(run->host_count * sizeof *jsonl.hosts),
                          .paths = allocate(run->stream_count * sizeof *jsonl.paths)};
    struct merge *merge = merge_create(run, KIND(RECORD_CALL));
    int failure = 0;
    for (const struct event *event; !failure && (event = merge_next(merge));) {
        put_event(&jsonl, event);
        if (jsonl.text.size < BYTES_PER_WRITE)
            continue;
        failure = write_text(&jsonl.text, destination->file);
        if (destination->progress)
            destination->progress(destination->context, merge_frames_done(merge), run->frame_count);
    }
    if (!failure)
        failure = write_text(&jsonl.text, destination->file);
    merge_destroy(merge);
    json_names_destroy(jsonl.names);
    destroy_latest(jsonl.hosts, run->host_count);
    destroy_latest(jsonl.paths, run->stream_count);
    buffer_release(&jsonl.text);
    errno = failure;
    return failure ? -1 : 0;
}
