/* The order of a report for people, and the sections that open it. */
#include <stdlib.h>
#include <sys/wait.h>

#include "common/base/memory.h"
#include "common/base/quote.h"
#include "common/base/shell_quote.h"
#include "reports/report/reporter.h"
#include "reports/text/trace_line.h"

enum {
    COMMAND_SHOWN = 1000, /* bytes */
};

static void put_what_is_missing(struct reporter *reporter)
{
    const struct remarks *missing = &reporter->analysis->completeness.missing;
    if (reporter->analysis->is_running) {
        put_paragraph(reporter, TONE_ALARM,
                      "This job is still running. The figures cover only the calls so far.");
        return;
    }
    if (missing->count)
        put_paragraph(reporter, TONE_ALARM,
                      "This run is incomplete. The figures cover only the calls that it holds.");
    for (size_t i = 0; i < missing->count; i++)
        put_paragraph(reporter, TONE_ALARM, "Missing: %s", missing->lines[i]);
}

static bool has_mapped_file(const struct analysis *analysis)
{
    for (size_t i = 0; i < analysis->listed[PATH_APP]; i++)
        if (analysis->files[i]->mapping.mapped)
            return true;
    return false;
}

static bool selects_nothing(const struct analysis *analysis)
{
    return !analysis->events && !selection_takes_all(&analysis->scope->selection);
}

static void put_share(struct reporter *reporter)
{
    const struct analysis *analysis = reporter->analysis;
    const struct rank_traffic *most = analysis->ranks;
    if (selects_nothing(analysis))
        put_paragraph(reporter, TONE_ALARM, "No call matches the selection.");
    if (!most || selects_nothing(analysis))
        return;
    for (size_t i = 1; i < analysis->rank_count; i++)
        most = analysis->ranks[i].blocked_ns > most->blocked_ns ? &analysis->ranks[i] : most;
    double share = analysis_io_share(analysis), length = (double)interval_size(analysis->traced);
    struct buffer text = {0};
    put_format(&text, "I/O takes %s of the run: %s of %s", share_phrase(share).text,
               lasting((uint64_t)(share * length)).text, lasting((uint64_t)length).text);
    if (analysis->rank_count > 1 && most->blocked_ns)
        put_format(&text, " for the mean rank, and %s for rank %s", lasting(most->blocked_ns).text,
                   rank_name(most->rank).text);
    if (has_mapped_file(analysis))
        put_string(&text, ". Page faults on its mapped files take more, which is unknown");
    if (analysis->missed_requests)
        put_format(&text, ". The time of %s of io_uring is unknown",
                   counted(analysis->missed_requests, "request", "requests").text);
    put_paragraph(reporter, TONE_LEAD, "%.*s.", (int)text.size, text.data);
    buffer_release(&text);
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

static char *place_of(const struct finding *finding)
{
    struct buffer text = {0};
    if (finding->ranks.count)
        put_format(&text, "; %s", rank_list_phrase(&finding->ranks).text);
    if (finding->time.last)
        put_format(&text, "; from %.3f s to %.3f s", (double)finding->time.first / 1e9,
                   (double)finding->time.last / 1e9);
    if (finding->site) {
        put_string(&text, "; at ");
        put_display_sentence(&text, text_of(finding->site));
    }
    char *place = text.size ? copy_bytes(text.data + 2, text.size - 2) : NULL;
    buffer_release(&text);
    return place;
}

void put_finding(struct reporter *reporter, const struct analysis *analysis,
                 const struct finding *finding)
{
    double share = (double)finding->cost_ns / ((double)interval_size(analysis->traced) + 1);
    char *cost = finding->cost_ns
                     ? format_string("%s%s, %s of the run", lasting(finding->cost_ns).text,
                                     finding->ranks.count > 1 ? " on the worst rank" : "",
                                     share_phrase(share).text)
                     : NULL;
    char *place = place_of(finding);
    reporter->markup->finding(reporter, finding, cost, place);
    free(cost);
    free(place);
}

static void put_findings(struct reporter *reporter)
{
    const struct analysis *analysis = reporter->analysis;
    struct buffer trivial = {0};
    size_t shown = 0;
    reporter->markup->heading(reporter, "Findings");
    for (size_t i = 0; i < reporter->findings.count; i++) {
        const struct finding *finding = &reporter->findings.items[i];
        shown += !finding->is_trivial;
        if (finding->is_trivial)
            put_format(&trivial, ", %s (%s)", finding->kind, lasting(finding->cost_ns).text);
        else
            put_finding(reporter, analysis, finding);
    }
    if (!shown && !traffic_requests(&analysis->classes[PATH_APP]) && !has_mapped_file(analysis) &&
        !analysis->queueing.requests && !analysis->missed_requests && !selects_nothing(analysis))
        put_paragraph(reporter, TONE_PLAIN,
                      "No I/O: the trace has no read or write of the app's own files.");
    else if (!shown)
        put_paragraph(reporter, TONE_PLAIN, trivial.size ? "None that matters here." : "None.");
    if (trivial.size)
        put_paragraph(reporter, TONE_PLAIN, "Each under 1%% of the run: %.*s.",
                      (int)trivial.size - 2, trivial.data + 2);
    buffer_release(&trivial);
}

static void put_charts(struct reporter *reporter)
{
    if (reporter->markup->charts && traffic_calls(&reporter->analysis->classes[PATH_APP]))
        reporter->markup->charts(reporter);
}

void put_sections(struct reporter *reporter)
{
    /* A section with nothing to say adds nothing. */
    static section *const sections[] = {
        put_what_is_missing, put_share,        put_job,       put_notes,        put_findings,
        put_charts,          put_totals,       put_queueing,  put_phases,       put_io_sites,
        put_files,           put_mapped_files, put_groups,    put_file_details, put_slowest_calls,
        put_operations,      put_ranks_table,  put_processes, put_storage,      put_mpi_time,
        put_library_io,      put_mounts,       put_set_apart,
    };
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        sections[i](reporter);
}
