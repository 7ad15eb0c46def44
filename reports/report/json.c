/* The report for scripts. docs/reports.md lists the fields. */
#include "common/base/memory.h"
#include "reports/analysis/access_pattern.h"
#include "reports/call_sites/own_frame.h"
#include "reports/reader/transfer.h"
#include "reports/report/reporter.h"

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

static void add_mapping(struct json *json, const struct mapping_use *use)
{
    bool is_known = use->was_read || !use->mapped;
    json_add_count(json, "mapped_bytes", use->mapped);
    json_add_count_if(json, "touched_bytes", is_known, use->touched);
    json_add_count_if(json, "dirtied_bytes", is_known && !use->hides_dirt, use->dirtied);
    if (use->mapped)
        json_add_count(json, "unmeasured_bytes",
                       use->mapped > use->settled ? use->mapped - use->settled : 0);
}

static void add_queueing(struct json *json, const struct queueing *queueing)
{
    if (!queueing->requests)
        return;
    json_open(json, "async", '{');
    json_add_count(json, "requests", queueing->requests);
    json_add_count(json, "completed", queueing->completed);
    json_add_count(json, "latency_ns", queueing->latency_ns);
    json_add_count_if(json, "mean_latency_ns", queueing->completed,
                      queueing->completed ? queueing->latency_ns / queueing->completed : 0);
    json_add_fraction(json, "mean_depth", queueing_mean_depth(queueing));
    json_add_count(json, "greatest_depth", queueing->greatest_depth);
    json_add_count(json, "blocked_ns", queueing->blocked_ns);
    json_close(json, '}');
}

static void add_file(struct json *json, const struct run *run, const struct file *file)
{
    json_open(json, NULL, '{');
    json_add_file_identity(json, run, file);
    json_add_string(json, "class", path_class_names[file->class]);
    json_add_string(json, "mount", file->mount ? file->mount->point : NULL);
    json_add_count(json, "block_size", file->block_size);
    json_add_count(json, "ranks", file->ranks.count);
    json_add_string(json, "rank_list", strchrnul(rank_list_phrase(&file->ranks).text, ' ') + 1);
    json_add_string(json, "pattern", access_pattern_names[file->pattern]);
    json_add_flag(json, "random", file->is_random);
    json_add_count_if(json, "stride", file->stride, file->stride);
    json_add_count_if(json, "period", file->period, file->period);
    json_add_traffic(json, &file->traffic);
    add_common_sizes(json, &file->sizes);
    add_coverage(json, "bytes_reread", &file->layouts[READING].coverage);
    add_coverage(json, "bytes_rewritten", &file->layouts[WRITING].coverage);
    add_mapping(json, &file->mapping);
    if (file->is_folded)
        json_add_count(json, "folded_files", file->folded);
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

static void add_totals(struct reporter *reporter, struct json *json)
{
    json_open(json, "totals", '{');
    for (int class = 0; class < PATH_CLASSES; class ++) {
        json_open(json, path_class_names[class], '{');
        json_add_count(json, "files", reporter->analysis->counted[class]);
        json_add_traffic(json, &reporter->analysis->classes[class]);
        json_close(json, '}');
    }
    json_close(json, '}');
    json_open(json, "size_bins", '[');
    for (int bin = 0; bin < SIZE_BINS; bin++)
        json_add_string(json, NULL, size_bins[bin].name);
    json_close(json, ']');
}

static void add_ranks(struct reporter *reporter, struct json *json)
{
    json_open(json, "by_rank", '[');
    for (size_t i = 0; i < reporter->analysis->rank_count && outflow_drain(&reporter->out); i++) {
        const struct rank_traffic *rank = &reporter->analysis->ranks[i];
        json_open(json, NULL, '{');
        json_add_rank(json, rank->rank);
        json_add_string(json, "host", rank->host->name);
        json_add_traffic(json, &rank->traffic);
        json_add_count(json, "blocked_ns", rank->blocked_ns);
        const struct storage_use *use = &rank->storage;
        json_add_count_if(json, "major_faults", use->is_known, quantity(use->major_faults));
        json_add_count_if(json, "storage_bytes_read", use->is_known, quantity(use->bytes_fetched));
        json_add_count_if(json, "storage_bytes_written", use->is_known, quantity(use->bytes_sent));
        add_queueing(json, &rank->queueing);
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
        json_add_string(json, "mount", used->mount ? used->mount->point : NULL);
        json_add_string(json, "type", used->mount ? used->mount->type : NULL);
        json_add_count(json, "block_size", used->block_size);
        json_add_count(json, "files", used->files);
        json_add_traffic(json, &used->traffic);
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
        json_add_string(json, "function", use->function);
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

static void add_overview(struct reporter *reporter, struct json *json)
{
    json_add_job(json, reporter->analysis);
    json_add_findings(json, reporter->analysis, &reporter->findings);
    json_add_phases(json, reporter->analysis);
    add_queueing(json, &reporter->analysis->queueing);
}

static void add_io_sites(struct reporter *reporter, struct json *json)
{
    const struct io_sites *sites = &reporter->analysis->sites;
    json_open(json, "io_sites", '[');
    for (size_t i = 0; i < sites->line_count; i++) {
        json_open(json, NULL, '{');
        json_add_string(json, "site", sites->lines[i].location);
        json_add_site_amounts(json, &sites->lines[i]);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_open(json, "io_without_site", '{');
    json_add_site_amounts(json, &sites->unexplained);
    json_close(json, '}');
}

static void add_latencies(struct reporter *reporter, struct json *json)
{
    static const struct {
        const char *key;
        int percent;
    } points[] = {{"p50_ns", 50}, {"p90_ns", 90}, {"p99_ns", 99}, {"max_ns", 100}};
    json_open(json, "latency", '{');
    for (int activity = 0; activity < ACTIVITIES; activity++) {
        const struct histogram *histogram = &reporter->analysis->latencies.by_activity[activity];
        json_open(json, activity_names[activity], '{');
        for (size_t i = 0; i < COUNT_OF(points); i++)
            json_add_count_if(json, points[i].key, histogram->count,
                              histogram_percentile(histogram, points[i].percent));
        json_close(json, '}');
    }
    json_close(json, '}');
}

static void add_slowest_calls(struct reporter *reporter, struct json *json)
{
    const struct slow_calls *calls = &reporter->analysis->latencies.slowest;
    json_open(json, "slowest_calls", '[');
    for (size_t i = 0; i < calls->count; i++) {
        const struct slow_call *call = &calls->items[i];
        json_open(json, NULL, '{');
        json_add_rank(json, call->rank);
        json_add_string(json, "call", syscall_row(call->number)->name);
        json_add_count(json, "start_ns", call->start);
        json_add_count(json, "duration_ns", call->duration);
        json_add_count(json, "bytes", call->bytes);
        json_add_file_identity(json, reporter->run, call->file);
        json_add_string(json, "site", call->site ? site_own_location(call->site) : NULL);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void add_operations(struct reporter *reporter, struct json *json)
{
    json_open(json, "metadata_by_call", '[');
    for (int number = 0; number < SYSCALL_LIMIT; number++) {
        const struct operation *operation = &reporter->analysis->latencies.metadata[number];
        if (!operation->calls)
            continue;
        json_open(json, NULL, '{');
        json_add_string(json, "call", syscall_row(number)->name);
        json_add_count(json, "calls", operation->calls);
        json_add_count(json, "failures", operation->failures);
        json_add_count(json, "time_ns", operation->time_ns);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void add_group_list(struct reporter *reporter, struct json *json, const char *key,
                           const char *name_key, const char *members_key,
                           const struct groups *groups)
{
    json_open(json, key, '[');
    for (size_t i = 0; i < groups->count && i < reporter->rows && outflow_drain(&reporter->out);
         i++) {
        const struct group *group = groups->sorted[i];
        json_open(json, NULL, '{');
        json_add_name(json, name_key, group->name.size ? group->name : (struct text){0});
        json_add_count(json, members_key, group->members);
        json_add_traffic(json, &group->traffic);
        json_close(json, '}');
    }
    json_close(json, ']');
}

static void add_groups(struct reporter *reporter, struct json *json)
{
    const struct analysis *analysis = reporter->analysis;
    const struct process_list *list = &analysis->processes;
    add_group_list(reporter, json, "by_directory", "directory", "files", &analysis->directories);
    add_group_list(reporter, json, "by_pattern", "pattern", "files", &analysis->patterns);
    add_group_list(reporter, json, "by_program", "program", "processes", &list->programs);
    json_open(json, "by_process", '[');
    for (size_t i = 0; i < list->count; i++) {
        json_open(json, NULL, '{');
        json_add_rank(json, list->slowest[i].rank);
        json_add_count(json, "pid", list->slowest[i].pid);
        json_add_string(json, "program", list->slowest[i].program);
        json_add_traffic(json, &list->slowest[i].traffic);
        json_close(json, '}');
    }
    json_close(json, ']');
}

void report_as_json(struct reporter *reporter)
{
    static void (*const sections[])(struct reporter *, struct json *) = {
        add_overview, add_io_sites, add_totals, add_latencies, add_slowest_calls, add_operations,
        add_files,    add_groups,   add_ranks,  add_mounts,    add_mpi_time,      add_library_io};
    struct json json = {.text = &reporter->out.text};
    json_open(&json, NULL, '{');
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        sections[i](reporter, &json);
    json_close(&json, '}');
}
