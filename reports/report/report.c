#include "reports/report/report.h"

#include <stdlib.h>

#include "reports/report/reporter.h"
#include "reports/text/choice.h"

static const struct report_format {
    const char *name;
    void (*write)(struct reporter *reporter);
    size_t rows, detailed_files;
    bool has_charts;
} formats[] = {
    {"text", report_as_text, 10, 3, false},
    {"json", report_as_json, SIZE_MAX, 0, false},
    {"html", report_as_html, 2000, 3, true},
};

const struct report_format *report_format_find(const char *name, struct error *error)
{
    return FIND_FORMAT(formats, name, error);
}

/* Shows several passes over the run as one piece of work. */
struct passes {
    struct progress_sink sink;
    uint64_t done, count;
};

static void tell_of_pass(void *context, uint64_t done, uint64_t total)
{
    const struct passes *passes = context;
    progress_tell(&passes->sink, passes->done * total + done, passes->count * total);
}

int report_run(const struct run *run, const struct report_format *format, size_t top, FILE *file,
               struct progress_sink progress)
{
    struct passes passes = {progress, 0, 1 + format->has_charts};
    struct progress_sink pass = {tell_of_pass, &passes};
    struct analysis *analysis = analysis_create(run, &pass);
    passes.done++;
    struct timeline *timeline = format->has_charts ? timeline_create(analysis, &pass) : NULL;
    progress_tell(&progress, 0, 0);

    struct reporter reporter = {.run = run,
                                .analysis = analysis,
                                .timeline = timeline,
                                .findings = findings_make(analysis),
                                .rows = top ? top : format->rows,
                                .rows_were_asked_for = top > 0,
                                .detailed_files = top ? top : format->detailed_files,
                                .out = {.file = file}};
    format->write(&reporter);
    findings_release(&reporter.findings);
    free(timeline);
    analysis_destroy(analysis);
    return outflow_end(&reporter.out);
}
