#include "reports/calls/call_list.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/base/quote.h"
#include "reports/calls/call_totals.h"
#include "reports/export/exporter.h"
#include "reports/reader/completeness.h"
#include "reports/text/choice.h"
#include "reports/text/json.h"
#include "reports/text/table.h"

struct listing {
    struct call_counts counts;
    bool by_rank;
    struct call_totals totals;
    struct completeness completeness;
    struct outflow out;
};

static int most_time_first(const void *left, const void *right)
{
    const struct call_count *a = left, *b = right;
    return a->time_ns != b->time_ns ? COMPARE(b->time_ns, a->time_ns)
                                    : COMPARE(a->site->index, b->site->index);
}

static int by_rank_then_time(const void *left, const void *right)
{
    const struct call_count *a = left, *b = right;
    return a->most.rank != b->most.rank ? COMPARE(a->most.rank, b->most.rank)
                                        : most_time_first(left, right);
}

static void add_time(struct table *table, const struct call_count *row, uint64_t ns)
{
    if (row->has_ended)
        table_add_time(table, ns);
    else
        table_add_blank(table);
}

static void add_text_row(struct table *table, const struct call_count *row, bool by_rank)
{
    table_add(table, CELL_NAME, display_name(text_of(row->site->location)));
    if (by_rank)
        table_add(table, CELL_NUMBER, copy_string(rank_name(row->most.rank).text));
    table_add_words(table, row->site->function);
    table_add_count(table, row->calls);
    table_add_least_size(table, row->bytes, row->unsized);
    add_time(table, row, row->time_ns);
    if (by_rank) {
        add_time(table, row, row->shortest.ns);
    } else {
        add_time(table, row, row->least.ns);
        table_add(table, CELL_WORDS, format_string("[%s]", rank_name(row->least.rank).text));
        add_time(table, row, row->most.ns);
        table_add(table, CELL_WORDS, format_string("[%s]", rank_name(row->most.rank).text));
    }
    add_time(table, row, row->longest.ns);
}

static void list_as_text(struct listing *listing)
{
    static const char *const together[] = {"site", "function",     "calls", "data",
                                           "time", "least",        "rank",  "most",
                                           "rank", "longest call", NULL};
    static const char *const apart[] = {"site", "rank",          "function",     "calls", "data",
                                        "time", "shortest call", "longest call", NULL};
    struct call_counts *counts = &listing->counts;
    if (counts->count)
        qsort(counts->rows, counts->count, sizeof *counts->rows,
              listing->by_rank ? by_rank_then_time : most_time_first);
    if (listing->completeness.missing.count)
        put_string(&listing->out.text, "This run is incomplete; its SUMMARY says why.\n");
    struct table table = {.titles = listing->by_rank ? apart : together};
    for (size_t i = 0; i < counts->count; i++)
        add_text_row(&table, &counts->rows[i], listing->by_rank);
    put_table_text(&listing->out.text, &table);
    table_release(&table);
    if (!listing->by_rank)
        put_call_totals(&listing->out.text, &listing->totals);
}

static void list_as_ssv(struct listing *listing)
{
    struct buffer *text = &listing->out.text;
    for (size_t i = 0; i < listing->counts.count && outflow_drain(&listing->out); i++) {
        const struct call_count *row = &listing->counts.rows[i];
        const char *location = row->site->location;
        if (listing->by_rank)
            put_format(text, "%s;", rank_name(row->most.rank).text);
        put_format(text, "%s;", row->site->function);
        if (!strpbrk(location, ";\"\r\n") && !strchr("=+-@\t", *location) &&
            is_utf8(text_of(location)))
            put_string(text, location);
        else
            put_csv_name(text, text_of(location));
        put_format(text, ";%" PRIu64 "\n", row->calls);
    }
}

static void add_rank_time(struct json *json, const char *key, struct rank_time time, bool is_known)
{
    if (!is_known) {
        json_add_null(json, key);
        return;
    }
    json_open(json, key, '{');
    json_add_count(json, "ns", time.ns);
    json_add_rank(json, time.rank);
    json_close(json, '}');
}

static void list_as_json(struct listing *listing)
{
    const struct remarks *missing = &listing->completeness.missing;
    struct json json = {.text = &listing->out.text};
    json_open(&json, NULL, '{');
    json_add_flag(&json, "complete", !missing->count);
    json_add_lines(&json, "missing", missing->lines, missing->count);
    json_open(&json, "sites", '[');
    for (size_t i = 0; i < listing->counts.count && outflow_drain(&listing->out); i++) {
        const struct call_count *row = &listing->counts.rows[i];
        json_open(&json, NULL, '{');
        if (listing->by_rank)
            json_add_rank(&json, row->most.rank);
        else
            json_add_count(&json, "ranks", row->ranks);
        json_add_name(&json, "function", text_of(row->site->function));
        json_add_name(&json, "site", text_of(row->site->location));
        json_add_count(&json, "calls", row->calls);
        json_add_bytes(&json, row->bytes, row->unsized);
        json_add_count(&json, "time_ns", row->time_ns);
        add_rank_time(&json, "least", row->least, row->has_ended);
        add_rank_time(&json, "most", row->most, row->has_ended);
        add_rank_time(&json, "shortest_call", row->shortest, row->has_ended);
        add_rank_time(&json, "longest_call", row->longest, row->has_ended);
        json_close(&json, '}');
    }
    json_close(&json, ']');
    json_add_call_totals(&json, &listing->totals);
    json_close(&json, '}');
}

static const struct call_list_format {
    const char *name;
    void (*write)(struct listing *listing);
} formats[] = {{"text", list_as_text}, {"ssv", list_as_ssv}, {"json", list_as_json}};

const struct call_list_format *call_list_format_find(const char *name, struct error *error)
{
    return FIND_FORMAT(formats, name, error);
}

int call_list_write(const struct run *run, const struct call_list_format *format,
                    const struct rank_set *ranks, bool by_rank, FILE *file)
{
    struct listing listing = {call_counts_gather(run, ranks, by_rank), by_rank,
                              call_totals_gather(run, ranks), .out = {.file = file}};
    completeness_assess(run, &listing.completeness);
    format->write(&listing);
    completeness_release(&listing.completeness);
    free(listing.counts.rows);
    call_totals_release(&listing.totals);
    return outflow_end(&listing.out);
}
