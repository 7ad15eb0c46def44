/* What the JSON of a report and of a comparison have in common. */
#include <math.h>

#include "reports/reader/transfer.h"
#include "reports/report/reporter.h"

void json_add_string(struct json *json, const char *key, const char *string)
{
    json_add_name(json, key, text_of(string));
}

void json_add_count_if(struct json *json, const char *key, bool known, uint64_t count)
{
    if (known)
        json_add_count(json, key, count);
    else
        json_add_null(json, key);
}

static void add_flow(struct json *json, const struct traffic *traffic, enum activity direction)
{
    const struct flow *flow = &traffic->flows[direction];
    json_open(json, activity_names[direction], '{');
    json_add_count_if(json, "start_ns", flow->time.last, flow->time.first);
    json_add_count_if(json, "end_ns", flow->time.last, flow->time.last);
    json_add_count_if(json, "bytes_per_s", interval_size(flow->time) > 0,
                      rate_of(flow->bytes, interval_size(flow->time)));
    json_add_count_if(json, "io_bytes_per_s", flow->busy_ns, rate_of(flow->bytes, flow->busy_ns));
    json_add_count(json, "sequential", flow->sequential);
    json_add_count(json, "consecutive", flow->consecutive);
    json_add_count(json, "misaligned", flow->misaligned);
    json_open(json, "sizes", '[');
    for (int bin = 0; bin < SIZE_BINS; bin++)
        json_add_count(json, NULL, flow->sizes[bin]);
    json_close(json, ']');
    json_close(json, '}');
}

void json_add_traffic(struct json *json, const struct traffic *traffic)
{
    static const char *const call_keys[] = {"reads", "writes", "metadata_calls", "syncs"};
    static const char *const time_keys[] = {"read_ns", "write_ns", "metadata_ns", "sync_ns"};
    for (int activity = 0; activity < ACTIVITIES; activity++)
        json_add_count(json, call_keys[activity], traffic->calls[activity]);
    json_add_count(json, "bytes_read", traffic->flows[READING].bytes);
    json_add_count(json, "bytes_written", traffic->flows[WRITING].bytes);
    for (int activity = 0; activity < ACTIVITIES; activity++)
        json_add_count(json, time_keys[activity], traffic->time_ns[activity]);
    json_add_count(json, "failures", traffic->failures);
    json_add_count(json, "opens", traffic->opens);
    json_add_count(json, "failed_opens", traffic->symptoms[SYMPTOM_FAILED_OPEN].count);
    json_add_count(json, "locks", traffic->symptoms[SYMPTOM_LOCK].count);
    json_add_count(json, "lock_ns", traffic->symptoms[SYMPTOM_LOCK].time_ns);
    for (int direction = 0; direction < DIRECTIONS; direction++)
        add_flow(json, traffic, direction);
}

void json_add_file_identity(struct json *json, const struct run *run, const struct file *file)
{
    struct buffer scratch = {0};
    json_add_name(json, "path", file ? file->path : (struct text){0});
    json_add_name(json, "final_path", file ? file_final_path(run, file, &scratch) : text_of(NULL));
    json_add_count_if(json, "file", file && file->number, file ? file->number : 0);
    buffer_release(&scratch);
}

void json_add_job(struct json *json, const struct analysis *analysis)
{
    const struct run *run = analysis->run;
    const struct completeness *completeness = &analysis->completeness;
    json_add_flag(json, "complete", !completeness->missing.count);
    json_add_lines(json, "missing", completeness->missing.lines, completeness->missing.count);
    json_add_lines(json, "notes", completeness->harmless.lines, completeness->harmless.count);
    size_t words = 0;
    while (run_job(run)->command[words])
        words++;
    json_add_lines(json, "command", run_job(run)->command, words);
    json_add_string(json, "started", dated(run_start_wall_ns(run)).text);
    json_add_count_if(
        json, "elapsed_ns", run_job(run)->ended_wall_ns,
        quantity((int64_t)((uint64_t)run_job(run)->ended_wall_ns - run_job(run)->started_wall_ns)));
    json_add_count(json, "ranks", run_size(run).ranks);
    json_add_count(json, "worlds", run_size(run).worlds);
    json_add_count(json, "hosts", run_size(run).hosts);
    json_add_count(json, "events", analysis->events);
    json_add_flag(json, "running", analysis->is_running);
    json_add_count(json, "traced_ns", interval_size(analysis->traced));
    json_add_fraction(json, "io_share", analysis_io_share(analysis));
}

void json_add_findings(struct json *json, const struct analysis *analysis,
                       const struct findings *findings)
{
    json_open(json, "findings", '[');
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];
        json_open(json, NULL, '{');
        json_add_string(json, "kind", finding->kind);
        json_add_string(json, "title", finding->title);
        json_add_string(json, "evidence", finding->evidence);
        json_add_string(json, "advice", finding->advice);
        json_add_file_identity(json, analysis->run, finding->file);
        json_add_count(json, "cost_ns", finding->cost_ns);
        json_add_flag(json, "trivial", finding->is_trivial);
        json_add_string(json, "site", finding->site);
        json_add_string(json, "rank_list",
                        finding->ranks.count
                            ? strchrnul(rank_list_phrase(&finding->ranks).text, ' ') + 1
                            : NULL);
        json_add_count_if(json, "start_ns", finding->time.last, finding->time.first);
        json_add_count_if(json, "end_ns", finding->time.last, finding->time.last);
        json_close(json, '}');
    }
    json_close(json, ']');
}

void json_add_phases(struct json *json, const struct analysis *analysis)
{
    json_open(json, "phases", '[');
    for (size_t i = 0; i < analysis->phases.count; i++) {
        const struct phase *phase = &analysis->phases.items[i];
        json_open(json, NULL, '{');
        json_add_count(json, "start_ns", phase->time.first);
        json_add_count(json, "end_ns", phase->time.last);
        json_add_count(json, "bytes_read", phase->bytes[READING]);
        json_add_count(json, "bytes_written", phase->bytes[WRITING]);
        json_add_count(json, "bytes_per_s", rate_of(phase_bytes(phase), phase->io_ns));
        json_add_count(json, "slowest_rank", rank_in_world(phase->slowest_rank));
        if (world_of(phase->slowest_rank))
            json_add_count(json, "slowest_world", world_of(phase->slowest_rank));
        json_add_count(json, "slowest_ns", phase->slowest_ns);
        json_add_count(json, "median_ns", phase->median_ns);
        json_add_count(json, "io_ns", phase->io_ns);
        json_add_count(json, "ranks", phase->ranks);
        json_add_count(json, "files", phase->files);
        json_add_file_identity(json, analysis->run, phase->largest);
        json_close(json, '}');
    }
    json_close(json, ']');
}

void json_add_site_amounts(struct json *json, const struct io_site *site)
{
    static const char *const keys[MEASURES] = {"calls", "bytes", "time_ns"};
    for (int measure = 0; measure < MEASURES; measure++)
        json_add_count(json, keys[measure], (uint64_t)llround(site->amounts[measure]));
    json_add_flag(json, "estimated", site->is_estimated);
}
