/* The order of a report for people, and the sections that open it. */
#include <stdarg.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "common/base/memory.h"
#include "common/base/quote.h"
#include "common/base/shell_quote.h"
#include "reports/report/reporter.h"
#include "reports/text/trace_line.h"

enum {
    COMMAND_SHOWN = 1000, /* bytes */
    PARAGRAPH_MAX = 1 << 17,
};

void put_paragraph(struct reporter *reporter, enum tone tone, const char *format, ...)
{
    char *text = allocate(PARAGRAPH_MAX);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, PARAGRAPH_MAX, format, arguments);
    va_end(arguments);
    reporter->markup->paragraph(reporter, tone, text);
    free(text);
}

void put_table(struct reporter *reporter, struct table *table)
{
    reporter->markup->table(reporter, table);
    table_release(table);
    outflow_drain(&reporter->out);
}

static void put_what_is_missing(struct reporter *reporter)
{
    const struct remarks *missing = &reporter->analysis->completeness.missing;
    if (missing->count)
        put_paragraph(reporter, TONE_ALARM,
                      "This run is incomplete. The figures cover only the calls that it holds.");
    for (size_t i = 0; i < missing->count; i++)
        put_paragraph(reporter, TONE_ALARM, "Missing: %s", missing->lines[i]);
}

static char *command_of(const struct job *job)
{
    char *line = shell_join(job->command);
    size_t size = strnlen(line, COMMAND_SHOWN);
    struct buffer shown = {0};
    put_display_sentence(&shown, (struct text){line, size});
    put_string(&shown, line[size] ? " ..." : "");
    free(line);
    return buffer_take_string(&shown);
}

static char *outcome_of(const struct job *job)
{
    struct buffer text = {0};
    put_format(&text, "%.19s UTC", dated(job->started_wall_ns).text);
    text.data[strlen("YYYY-MM-DD")] = ' ';
    if (job->ended_wall_ns) {
        put_string(&text, "; ");
        put_wait_status(&text, job->wait_status);
        int64_t elapsed = (int64_t)((uint64_t)job->ended_wall_ns - job->started_wall_ns);
        put_format(&text, " after %s", lasting(elapsed > 0 ? elapsed : 0).text);
    }
    return buffer_take_string(&text);
}

static void put_job(struct reporter *reporter)
{
    const struct run *run = reporter->run;
    struct table facts = {0};
    table_add_fact(&facts, "command", command_of(run_job(run)));
    table_add_fact(&facts, "started", outcome_of(run_job(run)));
    table_add_fact(&facts, "traced",
                   format_string("%s on %s, %s", counted(run_size(run).ranks, "rank", "ranks").text,
                                 counted(run_size(run).hosts, "host", "hosts").text,
                                 counted(reporter->analysis->events, "event", "events").text));
    put_table(reporter, &facts);
}

static void put_notes(struct reporter *reporter)
{
    const struct remarks *notes = &reporter->analysis->completeness.harmless;
    for (size_t i = 0; i < notes->count; i++)
        put_paragraph(reporter, TONE_NOTE, "Note: %s", notes->lines[i]);
}

static void put_findings(struct reporter *reporter)
{
    reporter->markup->heading(reporter, "Findings");
    if (!traffic_requests(&reporter->analysis->classes[PATH_APP]))
        put_paragraph(reporter, TONE_PLAIN,
                      "No I/O: the trace has no read or write of the app's "
                      "own files.");
    else if (!reporter->findings.count)
        put_paragraph(reporter, TONE_PLAIN, "None.");
    for (size_t i = 0; i < reporter->findings.count; i++)
        reporter->markup->finding(reporter, &reporter->findings.items[i]);
}

static void put_charts(struct reporter *reporter)
{
    if (reporter->markup->charts && traffic_bytes(&reporter->analysis->classes[PATH_APP]))
        reporter->markup->charts(reporter);
}

void put_sections(struct reporter *reporter)
{
    /* A section with nothing to say adds nothing. */
    static void (*const sections[])(struct reporter *) = {
        put_what_is_missing, put_job,    put_notes,        put_findings,    put_charts,
        put_totals,          put_files,  put_file_details, put_ranks_table, put_mpi_time,
        put_library_io,      put_mounts, put_set_apart,
    };
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        sections[i](reporter);
}
