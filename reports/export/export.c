#include <errno.h>
#include <stdlib.h>

#include "common/base/hash.h"
#include "common/base/memory.h"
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
    enum export_target target;
} formats[] = {
    {"jsonl", export_jsonl, put_json_name, TO_STREAM},
    {"csv", export_csv, put_csv_name, TO_STREAM},
    {"text", export_text, put_quoted_if_needed, TO_STREAM},
    {"perfetto", export_perfetto, put_json_name, TO_STREAM},
    {"dxt", export_dxt, put_display_name, TO_STREAM},
    {"darshan", export_darshan, NULL, TO_FILE},
    {"fio", export_fio, NULL, TO_DIRECTORY},
};

enum export_target export_format_target(const struct export_format *format)
{
    return format->target;
}

const struct export_format *export_format_find(const char *name, struct error *error)
{
    return FIND_FORMAT(formats, name, error);
}

static uint64_t process_key(const struct event *event, int64_t process)
{
    return hash_number(event->stream->index, process);
}

struct text exporter_program(const struct exporter *exporter, const struct event *event)
{
    return text_of(int_map_get(&exporter->programs, process_key(event, event->record->process)));
}

static void follow_program(struct int_map *programs, const struct event *event)
{
    const struct record *record = event->record;
    struct text path = {0};
    if (record->kind == RECORD_PROGRAM)
        path = record->program.path;
    else if (record->kind == RECORD_PROCESS_START)
        path = text_of(int_map_get(programs, process_key(event, record->process_start.parent)));
    char *copy = path.data ? copy_bytes(path.data, path.size) : NULL;
    free(int_map_remove(programs, process_key(event, record->process)));
    if (copy)
        int_map_put(programs, process_key(event, record->process), copy);
}

void export_events(struct exporter *exporter, enum event_order order, uint32_t kinds,
                   event_writer *write)
{
    struct buffer scratch = {0};
    exporter->knows_files = run_job(exporter->run)->format > 1;
    FOR_EACH_EVENT (event, exporter->run, kinds, order, &exporter->selection->ranks,
                    .progress = exporter->progress) {
        if ((kinds & PROGRAM_KINDS) == PROGRAM_KINDS && KIND(event->record->kind) & PROGRAM_KINDS) {
            follow_program(&exporter->programs, event);
            continue;
        }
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
    int_map_clear(&exporter->programs, free);
}

void put_missing_as_comments(const struct run *run, struct buffer *text)
{
    struct completeness completeness;
    completeness_assess(run, &completeness);
    for (size_t i = 0; i < completeness.missing.count; i++) {
        put_string(text, "# incomplete: ");
        put_sentence(text, text_of(completeness.missing.lines[i]));
        put_char(text, '\n');
    }
    completeness_release(&completeness);
}

static int64_t perform(struct exporter exporter, const struct export_format *format)
{
    exporter.names = (struct name_cache){format->put_name, format->put_name == put_json_name, NULL};
    sites_locate(exporter.run, false);
    format->write(&exporter);
    name_cache_release(&exporter.names);
    errno = exporter.out.failure;
    return (exporter.directory ? errno : outflow_end(&exporter.out) < 0) ? -1 : exporter.events;
}

int64_t export_run(const struct run *run, const struct export_format *format,
                   const struct selection *selection, FILE *file, struct progress_sink progress)
{
    return perform((struct exporter){run, selection, progress, .out = {.file = file}}, format);
}

int64_t export_run_into(const struct run *run, const struct export_format *format,
                        const struct selection *selection, const char *directory,
                        struct progress_sink progress)
{
    return perform((struct exporter){run, selection, progress, .directory = directory}, format);
}
