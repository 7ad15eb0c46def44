#include "common/base/quote.h"
#include "reports/call_sites/location.h"
#include "reports/export/exporter.h"
#include "reports/reader/completeness.h"
#include "reports/text/choice.h"
#include "reports/text/json.h"

static const struct export_format {
    const char *name;
    void (*write)(struct exporter *exporter);
    void (*put_name)(struct buffer *text, struct text name);
} formats[] = {
    {"jsonl", export_jsonl, put_json_name},      {"csv", export_csv, put_csv_name},
    {"text", export_text, put_quoted_if_needed}, {"perfetto", export_perfetto, put_json_name},
    {"dxt", export_dxt, put_display_name},
};

const struct export_format *export_format_find(const char *name, struct error *error)
{
    return FIND_FORMAT(formats, name, error);
}

void export_events(struct exporter *exporter, enum event_order order, uint32_t kinds,
                   event_writer *write)
{
    struct buffer scratch = {0};
    exporter->knows_files = run_job(exporter->run)->format > 1;
    FOR_EACH_EVENT (event, exporter->run, kinds, order, &exporter->selection->ranks,
                    .progress = exporter->progress) {
        /* A continuation may change the text of its call, which must then still be here. */
        bool continues =
            event->record->kind == RECORD_CALL && event->record->call.flags & CALL_CONTINUES;
        if (!continues && !outflow_drain(&exporter->out))
            break;
        struct row row;
        row_fill(&row, exporter->run, event, &scratch);
        if (!selection_takes(exporter->selection, event->time, row.call, row.path, row.new_path))
            continue;
        exporter->events++;
        write(exporter, &exporter->out.text, event, &row);
    }
    buffer_release(&scratch);
}

void put_missing_as_comments(struct exporter *exporter)
{
    struct completeness completeness;
    completeness_assess(exporter->run, &completeness);
    for (size_t i = 0; i < completeness.missing.count; i++) {
        put_string(&exporter->out.text, "# incomplete: ");
        put_sentence(&exporter->out.text, text_of(completeness.missing.lines[i]));
        put_char(&exporter->out.text, '\n');
    }
    completeness_release(&completeness);
}

int64_t export_run(const struct run *run, const struct export_format *format,
                   const struct selection *selection, FILE *file, struct progress_sink progress)
{
    struct exporter exporter = {
        .run = run,
        .selection = selection,
        .progress = progress,
        .out = {.file = file},
        .names = {format->put_name, format->put_name == put_json_name, NULL}};
    sites_locate(run, false);
    format->write(&exporter);
    name_cache_release(&exporter.names);
    return outflow_end(&exporter.out) < 0 ? -1 : exporter.events;
}
