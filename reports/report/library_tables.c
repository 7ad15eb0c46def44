/* The sections of a run that was traced with --calls or --count-calls. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "reports/report/reporter.h"

static int most_time_first(const void *left, const void *right)
{
    const struct mpi_time *a = left, *b = right;
    return a->time_ns != b->time_ns ? COMPARE(b->time_ns, a->time_ns) : COMPARE(a->rank, b->rank);
}

static void add_rank(struct table *table, const struct mpi_time *rank)
{
    struct phrase phrase;
    table_add_rank(table, rank->rank);
    table_add_count(table, rank->calls);
    table_add_time(table, rank->time_ns);
    double share = 100 * (double)rank->time_ns / (double)(rank->traced_ns + 1);
    snprintf(phrase.text, sizeof phrase.text, "%.0f%%", share);
    table_add_number(table, (uint64_t)share, phrase);
    table_add_time(table, rank->file_ns);
}

void put_mpi_time(struct reporter *reporter)
{
    const struct library_use *use = &reporter->analysis->libraries;
    if (!use->rank_count)
        return;
    static const char *const titles[] = {"rank",      "calls", "time", "of its run time",
                                         "in MPI-IO", NULL};
    struct mpi_time *ranks = copy_bytes(use->ranks, use->rank_count * sizeof *ranks);
    bool has_room = use->rank_count <= reporter->rows;
    if (!has_room)
        qsort(ranks, use->rank_count, sizeof *ranks, most_time_first);
    struct table table = {.titles = titles, .sortable = true};
    for (size_t i = 0; i < use->rank_count && i + 1 < reporter->rows; i++)
        add_rank(&table, &ranks[i]);
    if (use->rank_count >= reporter->rows)
        add_rank(&table, &ranks[use->rank_count - 1]);
    free(ranks);
    reporter->markup->heading(reporter, "Time in the traced MPI calls");
    put_table(reporter, &table);
    if (!has_room)
        put_paragraph(reporter, TONE_PLAIN,
                      "Of %s, these have the most time in MPI, and the last one the least.",
                      counted(use->rank_count, "rank", "ranks").text);
}

void put_library_io(struct reporter *reporter)
{
    static const char *const titles[] = {"function", "calls",      "data",   "time",
                                         "reads",    "read",       "writes", "written",
                                         "others",   "their time", NULL};
    struct table table = {.titles = titles, .sortable = true};
    size_t cursor = 0;
    for (const struct function_use *use;
         (use = library_use_next(&reporter->analysis->libraries, &cursor));) {
        table_add_words(&table, use->function);
        table_add_count(&table, use->calls);
        table_add_least_size(&table, use->bytes, use->unsized);
        table_add_time(&table, use->time_ns);
        for (int transfer = TRANSFER_READ; transfer <= TRANSFER_WRITE; transfer++) {
            table_add_count(&table, use->system_calls[transfer]);
            table_add_size(&table, use->system_bytes[transfer]);
        }
        table_add_count(&table, use->system_calls[TRANSFER_NONE]);
        table_add_time(&table, use->system_ns);
    }
    if (!table.cell_count)
        return;
    reporter->markup->heading(reporter, "Library calls, and the system calls that they became");
    put_table(reporter, &table);
}
