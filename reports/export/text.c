/* The lines of all .trace files as one, each after its rank and host, on the corrected clock. */
#include "reports/export/exporter.h"
#include "reports/text/trace_line.h"

enum {
    RANK_WIDTH = 4
};

struct last_line {
    struct open_line line;
    const struct stream *stream;
    size_t end;
};

static void put_event(struct exporter *exporter, struct buffer *text, const struct event *event,
                      const struct row *row)
{
    (void)row;
    struct last_line *last = exporter->state;
    if (last->stream != event->stream || last->end != text->size)
        last->line = (struct open_line){0};
    if (!trace_line_takes(&last->line, event->record)) {
        size_t start = text->size;
        if (world_of(event->stream->rank))
            put_string(text, rank_name(event->stream->rank).text);
        else
            put_unsigned(text, event->stream->rank);
        put_padding(text, start + RANK_WIDTH);
        put_char(text, ' ');
        put_cached_name(text, &exporter->names, text_of(event->stream->host->name));
        put_char(text, ' ');
    }
    uint64_t date = (uint64_t)run_start_wall_ns(exporter->run) + event->time;
    put_trace_line(text, &last->line, event->record, (int64_t)(date - event->record->time),
                   &event->stream->sites);
    last->stream = event->stream;
    last->end = text->size;
}

void export_text(struct exporter *exporter)
{
    struct last_line last = {0};
    exporter->state = &last;
    put_missing_as_comments(exporter->run, &exporter->out.text);
    export_events(exporter, IN_TIME_ORDER,
                  EXPORTED_KINDS | KIND(RECORD_SIGNAL) | KIND(RECORD_PROCESS_END), put_event);
    exporter->state = NULL;
}
