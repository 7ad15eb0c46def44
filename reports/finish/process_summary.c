#include "reports/finish/process_summary.h"
#include "filters/uring_operation.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/quote.h"
#include "filters/syscall.h"
#include "reports/text/trace_line.h"

struct call_totals {
    const char *name;
    uint64_t count, errors, time_ns, bytes_read, bytes_written, unsized;
};

static uint64_t if_known(int64_t value)
{
    return value > 0 ? value : 0;
}

static struct call_totals *row_of(struct int_map *rows, int64_t number)
{
    number = (uint64_t)number < SYSCALL_LIMIT ? number : SYSCALL_OUT_OF_RANGE;
    struct call_totals *row = int_map_enter(rows, number, sizeof *row);
    row->name = syscall_row(number)->name;
    return row;
}

static void add_to_row(struct call_totals *row, const struct call_totals *more)
{
    row->count += more->count;
    row->errors += more->errors;
    row->time_ns += more->time_ns;
    row->bytes_read += more->bytes_read;
    row->bytes_written += more->bytes_written;
    row->unsized += more->unsized;
}

static void add_captured(struct process_summary *summary, int64_t number,
                         const struct call_totals *more, uint64_t continuations)
{
    add_to_row(row_of(&summary->captured, number), more);
    summary->totals.events += more->count + continuations;
    summary->totals.bytes_read += more->bytes_read;
    summary->totals.bytes_written += more->bytes_written;
}

static void add_call(struct process_summary *summary, const struct call_record *call)
{
    bool own = call_stands_alone(call);
    struct call_totals more = {
        .count = own,
        .errors = own && result_is_error(call->result),
        .time_ns = own ? if_known(call->duration) : 0,
        .bytes_read = call->transfer == TRANSFER_READ ? if_known(call->bytes) : 0,
        .bytes_written = call->transfer == TRANSFER_WRITE ? if_known(call->bytes) : 0,
    };
    add_captured(summary, call_made(call), &more, !own);
}

static void add_totals(struct process_summary *summary, const struct record *record)
{
    struct call_totals more = {
        .count = record->totals.count,
        .errors = record->totals.errors,
        .time_ns = record->totals.time_ns,
        .bytes_read = record->totals.bytes_read,
        .bytes_written = record->totals.bytes_written,
    };
    add_captured(summary, record->totals.number, &more, record->totals.continuations);
}

static void add_site_counts(struct process_summary *summary, const struct record *record,
                            const struct int_map *sites)
{
    const struct site *site = site_find(sites, record->site_counts.site);
    const char *name = site->function;
    struct string_entry *entry = string_map_enter(&summary->functions, text_of(name));
    if (!entry->value)
        entry->value = copy_bytes(&(struct call_totals){.name = name}, sizeof(struct call_totals));
    add_to_row(entry->value,
               &(struct call_totals){.count = if_known(record->site_counts.count),
                                     .time_ns = if_known(record->site_counts.time_ns),
                                     .bytes_written = if_known(record->site_counts.bytes),
                                     .unsized = site_unsized_calls(site, record)});
}

void process_summary_add(struct process_summary *summary, const struct record *record,
                         const struct int_map *sites)
{
    if (record_is_library_call(record)) {
        summary->totals.events++;
    } else if (record->kind == RECORD_TOTALS && record->totals.number == LIBRARY_CALL_NUMBERS) {
        summary->totals.events += record->totals.count;
    } else if (record->kind == RECORD_SITE_COUNTS) {
        add_site_counts(summary, record, sites);
    } else if (record->kind == RECORD_CALL) {
        add_call(summary, &record->call);
    } else if (record->kind == RECORD_TOTALS) {
        add_totals(summary, record);
    } else if (record->kind == RECORD_UNCAPTURED) {
        row_of(&summary->uncaptured, record->uncaptured.number)->count += record->uncaptured.count;
    } else if (record->kind == RECORD_ROUTES) {
        summary->fast += record->routes.fast;
        summary->stopped += record->routes.stopped;
    } else if (record->kind == RECORD_PROGRAM) {
        free(summary->program);
        summary->program = quote_if_needed(record->program.path);
    } else if (record->kind == RECORD_NOTE && record->note.kind == NOTE_NO_FAST_PATH) {
        free(summary->why_no_fast_path);
        summary->why_no_fast_path = escape_controls(record->note.subject);
    } else if (record->kind == RECORD_PROCESS_END) {
        summary->ended = true;
        summary->wait_status = record->process_end.wait_status;
        summary->user_ns = record->process_end.user_ns;
        summary->system_ns = record->process_end.system_ns;
        summary->peak_bytes = record->process_end.peak_bytes;
    }
}

void process_summary_release(struct process_summary *summary)
{
    int_map_clear(&summary->captured, free);
    int_map_clear(&summary->uncaptured, free);
    string_map_clear(&summary->functions, free);
    free(summary->program);
    free(summary->why_no_fast_path);
}

static int compare_rows(const void *left, const void *right)
{
    const struct call_totals *a = left, *b = right;
    return a->count != b->count ? (a->count < b->count ? 1 : -1) : strcmp(a->name, b->name);
}

/* The most frequent first. The caller frees the array. */
static struct call_totals *sorted_rows(const struct int_map *rows)
{
    struct call_totals *sorted = allocate(rows->count * sizeof *sorted);
    size_t cursor = 0;
    for (size_t i = 0; i < rows->count; i++)
        sorted[i] = *(const struct call_totals *)int_map_next(rows, &cursor);
    qsort(sorted, rows->count, sizeof *sorted, compare_rows);
    return sorted;
}

static void put_captured_row(struct buffer *buffer, const struct call_totals *row)
{
    put_format(buffer, "%-22s %11" PRIu64 " %8" PRIu64 " %13.6f %15" PRIu64 " %15" PRIu64 "\n",
               row->name, row->count, row->errors, (double)row->time_ns / 1e9, row->bytes_read,
               row->bytes_written);
}

static void put_captured(struct buffer *buffer, const struct int_map *captured)
{
    put_format(buffer, "\nCAPTURED CALLS\n%-22s %11s %8s %13s %15s %15s\n", "call", "count",
               "errors", "seconds", "bytes_read", "bytes_written");
    struct call_totals *rows = sorted_rows(captured), total = {.name = "total"};
    for (size_t i = 0; i < captured->count; i++) {
        put_captured_row(buffer, &rows[i]);
        add_to_row(&total, &rows[i]);
    }
    put_captured_row(buffer, &total);
    free(rows);
}

static void put_functions(struct buffer *buffer, const struct string_map *functions)
{
    put_format(buffer, "\nLIBRARY CALLS\n%-31s %11s %13s %15s\n", "function", "count", "seconds",
               "bytes");
    struct call_totals *rows = allocate(functions->count * sizeof *rows);
    for (size_t i = 0; i < functions->count; i++)
        rows[i] = *(const struct call_totals *)functions->entries[i]->value;
    qsort(rows, functions->count, sizeof *rows, compare_rows);
    for (const struct call_totals *row = rows; row < rows + functions->count; row++) {
        char bytes[32] = "unknown";
        if (row->bytes_written || !row->unsized)
            snprintf(bytes, sizeof bytes, "%s%" PRIu64, row->unsized ? ">" : "",
                     row->bytes_written);
        put_format(buffer, "%-31s %11" PRIu64 " %13.6f %15s\n", row->name, row->count,
                   (double)row->time_ns / 1e9, bytes);
    }
    free(rows);
}

static void put_uncaptured(struct buffer *buffer, const struct int_map *uncaptured)
{
    put_string(buffer, "\nUNCAPTURED CALLS\n");
    struct call_totals *rows = sorted_rows(uncaptured);
    for (size_t i = 0; i < uncaptured->count; i++)
        put_format(buffer, "%-22s %11" PRIu64 "\n", rows[i].name, rows[i].count);
    free(rows);
}

static void put_resources(struct buffer *buffer, const struct process_summary *summary)
{
    if (summary->ended && summary->user_ns >= 0 && summary->system_ns >= 0)
        put_format(buffer, "\nCPU time:     %.6f s user, %.6f s system\n",
                   (double)summary->user_ns / 1e9, (double)summary->system_ns / 1e9);
    else
        put_string(buffer, "\nCPU time:     unknown\n");
    if (summary->ended && summary->peak_bytes >= 0)
        put_format(buffer, "peak memory:  %" PRId64 " KiB\n", summary->peak_bytes / 1024);
    else
        put_string(buffer, "peak memory:  unknown\n");
    put_format(buffer, "fast path:    %" PRIu64 " calls\nptrace stops: %" PRIu64 " calls\n",
               summary->fast, summary->stopped);
}

void put_process_summary(struct buffer *buffer, const struct process_summary *summary,
                         const struct job *job)
{
    put_format(buffer,
               "program:      %s\nend:          ", summary->program ? summary->program : "unknown");
    if (summary->ended)
        put_wait_status(buffer, summary->wait_status);
    else
        put_string(buffer, "not recorded");
    put_char(buffer, '\n');
    put_captured(buffer, &summary->captured);
    if (summary->functions.count)
        put_functions(buffer, &summary->functions);
    put_resources(buffer, summary);
    if (summary->why_no_fast_path)
        put_format(buffer, "no fast path: %s\n", summary->why_no_fast_path);
    if (job->count_uncaptured)
        put_uncaptured(buffer, &summary->uncaptured);
    else
        put_string(buffer, "\nUNCAPTURED CALLS were not counted (--uncaptured off)\n");
}
