/* The report for scripts. docs/reports.md lists the fields. */
#include "reports/text/json.h"
#include "reports/analysis/access_pattern.h"
#include "reports/reader/transfer.h"
#include "reports/report/reporter.h"

static void add_string(struct json *json, const char *key, const char *string)
{
    json_add_name(json, key, text_of(string));
}

static void add_count_if(struct json *json, const char *key, bool known, uint64_t count)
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
    add_count_if(json, "start_ns", flow->time.last, flow->time.first);
    add_count_if(json, "end_ns", flow->time.last, flow->time.last);
    add_count_if(json, "bytes_per_s", interval_size(flow->time) > 0, flow_bandwidth(flow));
    json_add_count(json, "sequential", flow->sequential);
    json_add_count(json, "consecutive", flow->consecutive);
    json_add_count(json, "misaligned", flow->misaligned);
    json_open(json, "sizes", '[');
    for (int bin = 0; bin < SIZE_BINS; bin++)
        json_add_count(json, NULL, flow->sizes[bin]);
    json_close(json, ']');
    json_close(json, '}');
}

static void add_traffic(struct json *json, const struct traffic *traffic)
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
    json_add_count(json, "failed_opens", traffic->failed_opens);
    json_add_count(json, "locks", traffic->locks);
    json_add_count(json, "lock_ns", traffic->lock_ns);
    for (int direction = 0; direction < DIRECTIONS; direction++)
        add_flow(json, traffic, direction);
}

static void add_common_sizes(struct json *json, const struct tally *sizes)
{
    json_open(json, "common_sizes", '[');
    for (size_t i = 0; i < sizes->count; i++) {
        json_open(json, NULL, '{');
        json_add_count(json, "bytes", sizes->entries[i].value);
        json_add_count(json, "count", sizes->entries[i].count);
        json_add_flag(json, "exact", !sizes->entries[i].missed);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void add_coverage(struct json *json, const char *key, const struct coverage *coverage)
{
    json_open(json, key, '{');
    json_add_count(json, "by_same_rank", coverage->repeated);
    json_add_count(json, "by_other_ranks", coverage->shared);
    json_add_flag(json, "estimated", coverage->level);
    json_close(json, '}');
}

static void add_final_path(struct json *json, const struct run *run, const struct file *file)
{
    struct buffer scratch = {0};
    json_add_name(json, "final_path", file ? file_final_path(run, file, &scratch) : text_of(NULL));
    add_count_if(json, "file", file && file->number, file ? file->number : 0);
    buffer_release(&scratch);
}

static void add_file(struct json *json, const struct run *run, const struct file *file)
{
    json_open(json, NULL, '{');
    json_add_name(json, "path", file->path);
    add_final_path(json, run, file);
    add_string(json, "class", path_class_names[file->class]);
    add_string(json, "mount", file->mount ? file->mount->point : NULL);
    json_add_count(json, "block_size", file->block_size);
    json_add_count(json, "ranks", file->ranks.count);
    add_string(json, "rank_list", strchrnul(rank_list_phrase(&file->ranks).text, ' ') + 1);
    add_string(json, "pattern", access_pattern_names[file->pattern]);
    json_add_flag(json, "random", traffic_is_random(&file->traffic));
    add_count_if(json, "stride", file->stride, file->stride);
    add_count_if(json, "period", file->period, file->period);
    add_traffic(json, &file->traffic);
    add_common_sizes(json, &file->sizes);
    add_coverage(json, "bytes_reread", &file->layouts[READING].coverage);
    add_coverage(json, "bytes_rewritten", &file->layouts[WRITING].coverage);
    json_close(json, '}');
}

static void add_file_list(struct reporter *reporter, struct json *json, const char *key,
                          size_t first, size_t end)
{
    json_open(json, key, '[');
    for (size_t i = first; i < end && i - first < reporter->rows && outflow_drain(&reporter->out);
         i++)
        add_file(json, reporter->analysis->run, reporter->analysis->files[i]);
    json_close(json, ']');
}

static void add_files(struct reporter *reporter, struct json *json)
{
    size_t app_files = reporter->analysis->listed[PATH_APP];
    add_file_list(reporter, json, "files", 0, app_files);
    add_file_list(reporter, json, "set_apart_files", app_files, reporter->analysis->file_count);
}

static void add_job(struct reporter *reporter, struct json *json)
{
    const struct run *run = reporter->run;
    const struct completeness *completeness = &reporter->analysis->completeness;
    json_add_flag(json, "complete", !completeness->missing.count);
    json_add_lines(json, "missing", completeness->missing.lines, completeness->missing.count);
    json_add_lines(json, "notes", completeness->harmless.lines, completeness->harmless.count);
    size_t words = 0;
    while (run_job(run)->command[words])
        words++;
    json_add_lines(json, "command", run_job(run)->command, words);
    add_string(json, "started", dated(run_start_wall_ns(run)).text);
    add_count_if(
        json, "elapsed_ns", run_job(run)->ended_wall_ns,
        quantity((int64_t)((uint64_t)run_job(run)->ended_wall_ns - run_job(run)->started_wall_ns)));
    json_add_count(json, "ranks", run_size(run).ranks);
    json_add_count(json, "worlds", run_size(run).worlds);
    json_add_count(json, "hosts", run_size(run).hosts);
    json_add_count(json, "events", reporter->analysis->events);
}

static void add_findings(struct reporter *reporter, struct json *json)
{
    json_open(json, "findings", '[');
    for (size_t i = 0; i < reporter->findings.count; i++) {
        const struct finding *finding = &reporter->findings.items[i];
        json_open(json, NULL, '{');
        add_string(json, "kind", finding->kind);
        add_string(json, "title", finding->title);
        add_string(json, "evidence", finding->evidence);
        add_string(json, "advice", finding->advice);
        json_add_name(json, "path", finding->file ? finding->file->path : (struct text){0});
        add_final_path(json, reporter->analysis->run, finding->file);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void add_totals(struct reporter *reporter, struct json *json)
{
    json_open(json, "totals", '{');
    for (int class = 0; class < PATH_CLASSES; class ++) {
        json_open(json, path_class_names[class], '{');
        json_add_count(json, "files", reporter->analysis->listed[class]);
        add_traffic(json, &reporter->analysis->classes[class]);
        json_close(json, '}');
    }
    json_close(json, '}');
    json_open(json, "size_bins", '[');
    for (int bin = 0; bin < SIZE_BINS; bin++)
        add_string(json, NULL, size_bins[bin].name);
    json_close(json, ']');
}

static void add_ranks(struct reporter *reporter, struct json *json)
{
    json_open(json, "by_rank", '[');
    for (size_t i = 0; i < reporter->analysis->rank_count && outflow_drain(&reporter->out); i++) {
        const struct rank_traffic *rank = &reporter->analysis->ranks[i];
        json_open(json, NULL, '{');
        json_add_rank(json, rank->rank);
        add_string(json, "host", rank->host->name);
        add_traffic(json, &rank->traffic);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void add_mounts(struct reporter *reporter, struct json *json)
{
    json_open(json, "by_mount", '[');
    for (size_t i = 0; i < reporter->analysis->mount_count; i++) {
        const struct mount_traffic *used = &reporter->analysis->mounts[i];
        json_open(json, NULL, '{');
        add_string(json, "mount", used->mount ? used->mount->point : NULL);
        add_string(json, "type", used->mount ? used->mount->type : NULL);
        json_add_count(json, "block_size", used->block_size);
        json_add_count(json, "files", used->files);
        add_traffic(json, &used->traffic);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void add_mpi_time(struct reporter *reporter, struct json *json)
{
    const struct library_use *use = &reporter->analysis->libraries;
    json_open(json, "mpi_by_rank", '[');
    for (size_t i = 0; i < use->rank_count; i++) {
        json_open(json, NULL, '{');
        json_add_rank(json, use->ranks[i].rank);
        json_add_count(json, "calls", use->ranks[i].calls);
        json_add_count(json, "time_ns", use->ranks[i].time_ns);
        json_add_count(json, "mpi_io_ns", use->ranks[i].file_ns);
        json_add_count(json, "traced_ns", use->ranks[i].traced_ns);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void add_library_io(struct reporter *reporter, struct json *json)
{
    json_open(json, "library_io", '[');
    size_t cursor = 0;
    for (const struct function_use *use;
         (use = library_use_next(&reporter->analysis->libraries, &cursor));) {
        json_open(json, NULL, '{');
        add_string(json, "function", use->function);
        json_add_count(json, "calls", use->calls);
        json_add_bytes(json, use->bytes, use->unsized);
        json_add_count(json, "time_ns", use->time_ns);
        json_add_count(json, "reads", use->system_calls[TRANSFER_READ]);
        json_add_count(json, "writes", use->system_calls[TRANSFER_WRITE]);
        json_add_count(json, "other_calls", use->system_calls[TRANSFER_NONE]);
        json_add_count(json, "bytes_read", use->system_bytes[TRANSFER_READ]);
        json_add_count(json, "bytes_written", use->system_bytes[TRANSFER_WRITE]);
        json_add_count(json, "system_ns", use->system_ns);
        json_close(json, '}');
    }
    json_close(json, ']');
}

void report_as_json(struct reporter *reporter)
{
    static void (*const sections[])(struct reporter *, struct json *) = {
        add_job,    add_findings, add_totals,     add_files, add_ranks,
        add_mounts, add_mpi_time, add_library_io, NULL};
    struct json json = {.text = &reporter->out.text};
    json_open(&json, NULL, '{');
    for (size_t i = 0; sections[i]; i++)
        sections[i](reporter, &json);
    json_close(&json, '}');
}
