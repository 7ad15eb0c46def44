/* One JSON object a line for each logged call or transfer, in corrected time order. */
#include "filters/flags.h"
#include "reports/export/exporter.h"
#include "reports/text/library_line.h"
#include "reports/text/structures.h"

static inline void put_number(struct buffer *text, const char *key, int64_t value)
{
    put_string(text, key);
    if (value == UNKNOWN)
        put_string(text, "null");
    else
        put_signed(text, value);
}

static void put_if_known(struct buffer *text, const char *key, int64_t value)
{
    if (value != UNKNOWN)
        put_number(text, key, value);
}

static void put_library_members(struct exporter *exporter, struct buffer *text,
                                const struct row *row)
{
    put_if_known(text, ",\"offset\":", row->offset);
    put_if_known(text, ",\"bytes\":", row->bytes);
    put_if_known(text, ",\"peer\":", row->peer);
    put_if_known(text, ",\"tag\":", row->tag);
    put_if_known(text, ",\"source\":", row->source);
    put_if_known(text, ",\"source_tag\":", row->source_tag);
    if (row->comm != UNKNOWN) {
        put_string(text, ",\"comm\":\"");
        put_string(text, comm_name(row->comm).text);
        put_char(text, '"');
    }
    put_string(text, ",\"site\":");
    put_cached_name(text, &exporter->names, text_of(row->site));
}

static void put_details(struct buffer *text, const struct row *row)
{
    if (row->open_flags != UNKNOWN) {
        put_string(text, ",\"flags\":\"");
        put_open_flags(text, row->open_flags);
        put_char(text, '"');
    }
    if (row->operation)
        put_number(text, ",\"size\":", row->size);
    put_if_known(text, ",\"range_offset\":", row->range_offset);
    put_if_known(text, ",\"length\":", row->length);
    if (row->command != UNKNOWN) {
        put_string(text, ",\"command\":\"");
        put_names(text, argument_names(ARG_FCNTL_COMMAND), row->command);
        put_char(text, '"');
    }
}

void put_json_row(struct exporter *exporter, struct buffer *text, const struct row *row)
{
    put_number(text, ",\"duration_ns\":", row->duration);
    put_number(text, ",\"ret\":", row->result);
    if (row->error_number) {
        put_string(text, ",\"errno\":\"");
        put_errno(text, row->error_number);
        put_char(text, '"');
    }
    if (row->has_path) {
        put_string(text, ",\"path\":");
        put_cached_name(text, &exporter->names, row->path);
        if (exporter->knows_files)
            put_number(text, ",\"file\":", row->file);
    }
    if (row->has_new_path) {
        put_string(text, ",\"new_path\":");
        put_cached_name(text, &exporter->names, row->new_path);
    }
    if (row->fd >= 0)
        put_number(text, ",\"fd\":", row->fd);
    if (row->operation) {
        put_string(text, ",\"op\":\"");
        put_string(text, row->operation);
        put_number(text, "\",\"offset\":", row->offset);
        put_number(text, ",\"bytes\":", row->bytes);
    }
    if (row->request) {
        put_string(text, ",\"request\":\"");
        put_string(text, row->request);
        put_char(text, '"');
    }
    if (row->is_request && exporter->knows_files)
        put_number(text, ",\"completed_ns\":", row->completed);
    if (row->site)
        put_library_members(exporter, text, row);
    if (row->within) {
        put_string(text, ",\"within\":\"");
        put_string(text, row->within);
        put_char(text, '"');
    }
}

static void put_event(struct exporter *exporter, struct buffer *text, const struct event *event,
                      const struct row *row)
{
    put_number(text, "{\"rank\":", rank_in_world(event->stream->rank));
    if (world_of(event->stream->rank))
        put_number(text, ",\"world\":", world_of(event->stream->rank));
    put_string(text, ",\"host\":");
    put_cached_name(text, &exporter->names, text_of(event->stream->host->name));
    put_number(text, ",\"pid\":", event->record->pid);
    put_number(text, ",\"tid\":", event->record->tid);
    put_string(text, ",\"call\":\"");
    put_string(text, row->call);
    put_number(text, "\",\"start_ns\":", event->time);
    put_json_row(exporter, text, row);
    put_details(text, row);
    put_string(text, ",\"program\":");
    put_cached_name(text, &exporter->names, exporter_program(exporter, event));
    put_string(text, "}\n");
}

void export_jsonl(struct exporter *exporter)
{
    export_events(exporter, IN_TIME_ORDER, EXPORTED_KINDS | PROGRAM_KINDS, put_event);
}
