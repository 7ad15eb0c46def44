/* The totals of `lanltrace calls`, as text and as JSON. */
#include <inttypes.h>

#include "common/base/memory.h"
#include "common/base/rank_id.h"
#include "reports/calls/call_totals.h"
#include "reports/text/table.h"

enum {
    ROWS_SHOWN = 10
};

static void put_table(struct buffer *out, const char *heading, struct table *table, size_t all_rows)
{
    if (all_rows) {
        put_format(out, "\n%s\n", heading);
        put_table_text(out, table);
    }
    if (all_rows > table_rows(table))
        put_format(out, "and %s more; --format json has all\n",
                   grouped(all_rows - table_rows(table)).text);
    table_release(table);
}

static void add_rank(struct table *table, uint32_t rank)
{
    table_add(table, CELL_NUMBER, copy_string(rank_name(rank).text));
}

static void put_functions(struct buffer *out, const struct call_totals *totals)
{
    struct table table = {
        .titles = (const char *const[]){"function", "calls", "data", "time", "of the run", NULL}};
    for (size_t i = 0; i < totals->function_count; i++) {
        const struct function_total *total = &totals->functions[i];
        table_add_words(&table, total->function);
        table_add_count(&table, total->calls);
        table_add_least_size(&table, total->bytes, total->unsized);
        table_add_time(&table, total->time_ns);
        table_add(&table, CELL_NUMBER,
                  format_string("%.1f%%", 100.0 * (double)total->time_ns /
                                              (double)(totals->traced_ns ? totals->traced_ns : 1)));
    }
    put_table(out, "By function, over all these ranks:", &table, totals->function_count);
}

static void put_awaited(struct buffer *out, const struct call_totals *totals)
{
    struct table table = {
        .titles = (const char *const[]){"rank", "time in MPI", "less than the median rank", NULL}};
    for (size_t i = 0; i < totals->awaited_count && i < ROWS_SHOWN; i++) {
        add_rank(&table, totals->awaited[i].rank);
        table_add_time(&table, totals->awaited[i].ns);
        table_add_time(&table, totals->median_wait_ns - totals->awaited[i].ns);
    }
    put_table(out, "The others probably wait for:", &table, totals->awaited_count);
}

static void put_pairs(struct buffer *out, const struct call_totals *totals)
{
    struct table table = {.titles = (const char *const[]){"from", "to", "messages", "data", NULL}};
    for (size_t i = 0; i < totals->pair_count && i < ROWS_SHOWN; i++) {
        add_rank(&table, totals->pairs[i].from);
        add_rank(&table, totals->pairs[i].to);
        table_add_count(&table, totals->pairs[i].messages);
        table_add_size(&table, totals->pairs[i].bytes);
    }
    put_table(out,
              totals->lacks_pairs ? "From rank to rank, without collectives; some are not known:"
                                  : "From rank to rank, without collectives:",
              &table, totals->pair_count);
}

void put_call_totals(struct buffer *out, const struct call_totals *totals)
{
    put_functions(out, totals);
    put_awaited(out, totals);
    put_pairs(out, totals);
}

void json_add_call_totals(struct json *json, const struct call_totals *totals)
{
    json_add_count(json, "traced_ns", totals->traced_ns);
    json_open(json, "functions", '[');
    for (size_t i = 0; i < totals->function_count; i++) {
        const struct function_total *total = &totals->functions[i];
        json_open(json, NULL, '{');
        json_add_name(json, "function", text_of(total->function));
        json_add_count(json, "calls", total->calls);
        json_add_bytes(json, total->bytes, total->unsized);
        json_add_count(json, "time_ns", total->time_ns);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_open(json, "awaited", '[');
    for (size_t i = 0; i < totals->awaited_count; i++) {
        json_open(json, NULL, '{');
        json_add_rank(json, totals->awaited[i].rank);
        json_add_count(json, "time_ns", totals->awaited[i].ns);
        json_add_count(json, "median_time_ns", totals->median_wait_ns);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_add_flag(json, "pairs_complete", !totals->lacks_pairs);
    json_open(json, "pairs", '[');
    for (size_t i = 0; i < totals->pair_count; i++) {
        json_open(json, NULL, '{');
        json_add_rank(json, totals->pairs[i].from);
        json_add_count(json, "to", rank_in_world(totals->pairs[i].to));
        json_add_count(json, "messages", totals->pairs[i].messages);
        json_add_count(json, "bytes", totals->pairs[i].bytes);
        json_close(json, '}');
    }
    json_close(json, ']');
}
