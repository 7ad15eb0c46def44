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

struct pass {
    struct exporter *exporter;
    event_writer *write;
    struct buffer scratch;
};

static bool wants(void *context, const struct stream *stream)
{
    const struct pass *pass = context;
    return selection_takes_rank(pass->exporter->selection, stream->rank);
}

static void render(void *context, struct buffer *text, const struct event *event)
{
    struct pass *pass = context;
    struct row row = row_of(event, &pass->scratch);
    if (!selection_takes(pass->exporter->selection, event->time, &row))
        return;
    pass->exporter->events++;
    pass->write(pass->exporter, text, event, &row);
}

void export_in_time_order(struct exporter *exporter, uint32_t kinds, event_writer *write)
{
    struct pass pass = {.exporter = exporter, .write = write};
    struct merge *merge =
        merge_create(exporter->run, &(struct renderer){kinds, render, wants, &pass});
    for (struct text text; outflow_drain(&exporter->out) && (text = merge_next(merge)).data;) {
        if (!exporter->out.text.size)
            progress_tell(&exporter->progress, merge_frames_done(merge),
                          exporter->run->frame_count);
        put_bytes(&exporter->out.text, text.data, text.size);
    }
    merge_destroy(merge);
    buffer_release(&pass.scratch);
}

static bool take(void *context, const struct stream *stream, const struct record *record)
{
    struct exporter *exporter = ((struct pass *)context)->exporter;
    struct event event = {record, stream, run_time(exporter->run, stream, record->time)};
    render(context, &exporter->out.text, &event);
    return outflow_drain(&exporter->out);
}

void export_by_rank(struct exporter *exporter, event_writer *write)
{
    struct pass pass = {.exporter = exporter, .write = write};
    run_walk(exporter->run, &(struct walker){.kinds = EXPORTED_KINDS, .take = take, .wants = wants},
             &pass, &exporter->progress);
    buffer_release(&pass.scratch);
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
    struct exporter exporter = {.run = run,
                                .selection = selection,
                                .progress = progress,
                                .out = {.file = file},
                                .hosts = {.put = format->put_name},
                                .paths = {.put = format->put_name}};
    sites_locate(run);
    format->write(&exporter);
    name_cache_release(&exporter.hosts);
    name_cache_release(&exporter.paths);
    return outflow_end(&exporter.out) < 0 ? -1 : exporter.events;
}
