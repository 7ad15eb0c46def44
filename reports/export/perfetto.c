/* The Trace Event JSON that Perfetto opens: a process for each rank, with a track for each thread.
 *
 * Real ids repeat between hosts, and Perfetto keeps 0 for the idle task. So rank N is process N +
 * 1, threads are numbered on from the last rank, and the real ids are in the tracks' names. */
#include <inttypes.h>

#include "common/base/int_map.h"
#include "reports/export/exporter.h"
#include "reports/reader/completeness.h"
#include "reports/reader/transfer.h"
#include "reports/text/json.h"

struct tracks {
    uint64_t place;              /* of the last event's rank */
    const struct stream *stream; /* of the last event */
    struct int_map threads;      /* of that stream: each one's number, by its real id */
    uint64_t last_number;
};

static void start_metadata(struct buffer *text, const char *name, uint64_t place, uint64_t thread)
{
    put_format(text,
               "\n{\"ph\":\"M\",\"name\":\"%s\",\"pid\":%" PRIu64 ",\"tid\":%" PRIu64 ",\"args\":{",
               name, place + 1, thread);
}

static void name_rank(struct buffer *text, const struct stream *stream, uint64_t place,
                      uint64_t thread)
{
    struct buffer name = {0};
    put_format(&name, "rank %s on %s", rank_name(stream->rank).text, stream->host->name);
    start_metadata(text, "process_name", place, thread);
    put_string(text, "\"name\":");
    put_json_name(text, (struct text){name.data, name.size});
    put_string(text, "}},");
    start_metadata(text, "process_sort_index", place, thread);
    put_format(text, "\"sort_index\":%" PRIu64 "}},", place);
    buffer_release(&name);
}

static uint64_t find_track(struct tracks *tracks, struct buffer *text, const struct event *event)
{
    const struct stream *stream = event->stream;
    if (tracks->stream != stream) {
        int_map_clear(&tracks->threads, NULL);
        if (!tracks->stream || tracks->stream->rank != stream->rank)
            name_rank(text, stream, tracks->place, tracks->last_number + 1);
        tracks->stream = stream;
    }
    uint64_t number = (uintptr_t)int_map_get(&tracks->threads, event->record->tid);
    if (number)
        return number;
    number = ++tracks->last_number;
    int_map_put(&tracks->threads, event->record->tid, (void *)(uintptr_t)number);
    start_metadata(text, "thread_name", tracks->place, number);
    put_format(text, "\"name\":\"pid %" PRId64 " tid %" PRId64 "\"}},", event->record->pid,
               event->record->tid);
    return number;
}

static void put_microseconds(struct buffer *text, uint64_t ns)
{
    put_unsigned(text, ns / 1000);
    put_bytes(text, (char[]){'.', '0' + ns / 100 % 10, '0' + ns / 10 % 10, '0' + ns % 10}, 4);
}

/* A slice that is only begun shows as one that did not end, which suits all but exit. */
static bool is_unfinished(const struct record *record, const struct row *row)
{
    return row->duration == UNKNOWN &&
           !(record->kind == RECORD_CALL &&
             syscall_row(record->call.number)->traits & TRAIT_NO_RETURN);
}

static void put_event(struct exporter *exporter, struct buffer *text, const struct event *event,
                      const struct row *row)
{
    put_string(text, exporter->events > 1 ? "," : "");
    struct tracks *tracks = exporter->state;
    tracks->place = run_rank_place(exporter->run, event->stream->rank);
    uint64_t track = find_track(tracks, text, event);
    if (is_unfinished(event->record, row)) {
        put_string(text, "\n{\"ph\":\"B\"");
    } else {
        put_string(text, "\n{\"ph\":\"X\",\"dur\":");
        /* Corrected, or drift could make a long call overlap the next, which Perfetto drops. */
        put_microseconds(text, event_time_after(event, row->duration) - quantity(event->time));
    }
    put_string(text, ",\"ts\":");
    put_microseconds(text, quantity(event->time));
    put_string(text, ",\"name\":\"");
    put_string(text, row->call);
    put_string(text, "\",\"cat\":\"");
    put_string(text, row->operation ? row->operation : row->site ? "library" : "other");
    put_string(text, "\",\"pid\":");
    put_unsigned(text, tracks->place + 1);
    put_string(text, ",\"tid\":");
    put_unsigned(text, track);
    put_string(text, ",\"args\":{\"rank\":");
    put_unsigned(text, rank_in_world(event->stream->rank));
    if (world_of(event->stream->rank))
        put_format(text, ",\"world\":%" PRIu32, world_of(event->stream->rank));
    put_json_row(exporter, text, row);
    put_string(text, "}}");
}

static void put_completeness(struct exporter *exporter)
{
    struct completeness completeness;
    completeness_assess(exporter->run, &completeness);
    struct json json = {.text = &exporter->out.text};
    json_open(&json, "metadata", '{');
    json_add_flag(&json, "complete", !completeness.missing.count);
    json_add_lines(&json, "missing", completeness.missing.lines, completeness.missing.count);
    json_close(&json, '}');
    completeness_release(&completeness);
}

void export_perfetto(struct exporter *exporter)
{
    const struct run *run = exporter->run;
    struct tracks tracks = {0};
    if (run_size(run).streams)
        tracks.last_number =
            run_rank_place(run, run_stream(run, run_size(run).streams - 1)->rank) + 1;
    exporter->state = &tracks;
    put_string(&exporter->out.text, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
    export_events(exporter, BY_RANK, EXPORTED_KINDS, put_event);
    put_string(&exporter->out.text, "\n],");
    put_completeness(exporter);
    put_string(&exporter->out.text, "}\n");
    int_map_clear(&tracks.threads, NULL);
    exporter->state = NULL;
}
