#include "reports/report/report.h"

#include <stdlib.h>

#include "reports/report/reporter.h"
#include "reports/text/choice.h"

static const struct report_format {
    const char *name;
    const struct markup *markup; /* NULL for JSON */
    size_t rows, detailed_files;
} formats[] = {
    {"text", &text_markup, 10, 3},
    {"json", NULL, SIZE_MAX, 0},
    {"html", &html_markup, 2000, 3},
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

static struct reporter reporter_of(const struct analysis *analysis,
                                   const struct report_format *format, size_t top, FILE *file)
{
    return (struct reporter){.run = analysis->run,
                             .analysis = analysis,
                             .findings = findings_make(analysis),
                             .rows = top ? top : format->rows,
                             .rows_were_asked_for = top > 0,
                             .detailed_files = top ? top : format->detailed_files,
                             .out = {.file = file},
                             .markup = format->markup};
}

int report_run(const struct run *run, const struct scope *scope, const struct report_format *format,
               size_t top, FILE *file, struct progress_sink progress)
{
    bool has_charts = format->markup && format->markup->charts;
    struct passes passes = {progress, 0, 1 + has_charts};
    struct progress_sink pass = {tell_of_pass, &passes};
    struct analysis *analysis = analysis_create(run, scope, &pass);
    passes.done++;
    struct rank_marks *timeline = has_charts ? timeline_create(analysis, &pass) : NULL;
    progress_tell(&progress, 0, 0);

    struct reporter reporter = reporter_of(analysis, format, top, file);
    reporter.timeline = timeline;
    if (format->markup)
        put_document(&reporter, "lanltrace report", put_sections);
    else
        report_as_json(&reporter);
    findings_release(&reporter.findings);
    timeline_destroy(timeline, analysis);
    analysis_destroy(analysis);
    return outflow_end(&reporter.out);
}

int report_comparison(const struct run *before, const struct run *after,
                      const struct report_format *format, FILE *file, struct progress_sink progress)
{
    static const struct scope whole;
    struct passes passes = {progress, 0, SIDES};
    struct progress_sink pass = {tell_of_pass, &passes};
    struct analysis *analyses[SIDES];
    for (; passes.done < SIDES; passes.done++)
        analyses[passes.done] =
            analysis_create(passes.done == BEFORE ? before : after, &whole, &pass);
    progress_tell(&progress, 0, 0);

    struct comparison comparison = comparison_make(analyses[BEFORE], analyses[AFTER]);
    struct reporter reporter = {.comparison = &comparison,
                                .rows = format->rows,
                                .out = {.file = file},
                                .markup = format->markup};
    if (format->markup)
        put_document(&reporter, "lanltrace compare", put_comparison);
    else
        comparison_as_json(&reporter);
    comparison_release(&comparison);
    for (int side = 0; side < SIDES; side++)
        analysis_destroy(analyses[side]);
    return outflow_end(&reporter.out);
}
