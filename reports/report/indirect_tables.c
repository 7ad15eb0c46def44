/* The sections on I/O that does not end with a call: asynchronous requests, and mapped files. */
#include <stdlib.h>

#include "common/base/memory.h"
#include "reports/reader/transfer.h"
#include "reports/report/reporter.h"

void put_queueing(struct reporter *reporter)
{
    const struct queueing *queueing = &reporter->analysis->queueing;
    if (!queueing->requests)
        return;
    struct table facts = {0};
    table_add_fact(&facts, "requests",
                   format_string("%s, of which %s were seen to complete",
                                 grouped(queueing->requests).text,
                                 grouped(queueing->completed).text));
    if (queueing->completed) {
        table_add_fact(&facts, "latency",
                       format_string("%s on average, %s in all",
                                     lasting(queueing->latency_ns / queueing->completed).text,
                                     lasting(queueing->latency_ns).text));
        table_add_fact(&facts, "queue depth",
                       format_string("%.1f on average while a rank has any, %s at most",
                                     queueing_mean_depth(queueing),
                                     grouped(queueing->greatest_depth).text));
    }
    table_add_fact(
        &facts, "blocked",
        format_string("%s in the calls that submit and wait; only this counts as time above",
                      lasting(queueing->blocked_ns).text));
    put_titled_table(reporter, "Asynchronous requests", &facts, (struct row_links){0});
    put_paragraph(reporter, TONE_PLAIN,
                  "A completion is stamped when it is first seen, so a latency is an upper bound.");
}

static void add_estimate(struct table *table, bool is_known, uint64_t bytes, bool is_partial)
{
    if (is_known)
        table_add_least_size(table, bytes, is_partial && bytes);
    else
        table_add_number(table, 0, (struct phrase){"unknown"});
}

static int most_touched_first(const void *left, const void *right)
{
    const struct file *a = *(const struct file *const *)left,
                      *b = *(const struct file *const *)right;
    return a->mapping.touched != b->mapping.touched
               ? COMPARE(b->mapping.touched, a->mapping.touched)
           : a->mapping.mapped != b->mapping.mapped ? COMPARE(b->mapping.mapped, a->mapping.mapped)
                                                    : COMPARE(a->index, b->index);
}

void put_mapped_files(struct reporter *reporter)
{
    static const char *const titles[] = {
        "path", "how", "mapped", "touched (estimate)", "dirtied (estimate)", NULL};
    const struct analysis *analysis = reporter->analysis;
    const struct file **files = NULL;
    size_t count = 0, shown = 0;
    for (size_t i = 0; i < analysis->listed[PATH_APP]; i++)
        if (analysis->files[i]->mapping.mapped)
            ARRAY_APPEND(files, count, analysis->files[i]);
    if (!count)
        return;
    qsort(files, count, sizeof(const struct file *), most_touched_first);
    struct table table = {.titles = titles, .sortable = true};
    for (; shown < count && table_has_room(reporter, &table); shown++) {
        const struct mapping_use *use = &files[shown]->mapping;
        table_add_file(&table, reporter->run, files[shown]);
        table_add(&table, CELL_WORDS,
                  format_string("%s, %s",
                                !use->is_private ? "shared"
                                : use->is_shared ? "both"
                                                 : "private",
                                use->is_writable ? "writable" : "read-only"));
        table_add_size(&table, use->mapped);
        add_estimate(&table, use->was_read, use->touched, use->settled < use->mapped);
        add_estimate(&table, use->was_read && !use->hides_dirt, use->dirtied,
                     use->settled < use->mapped);
    }
    put_titled_table(reporter, "Mapped files", &table, (struct row_links){.files = files});
    put_paragraph(reporter, TONE_PLAIN,
                  "%sThese bytes, and the time of their page faults, are in no other figure. "
                  "Scattered access counts as touching up to 2 MiB around each page.",
                  shown < count ? "Others are not shown. " : "");
    free(files);
}

void put_storage(struct reporter *reporter)
{
    static const char *const titles[] = {"rank", "major faults", "fetched", "sent", NULL};
    const struct analysis *analysis = reporter->analysis;
    struct table table = {.titles = titles, .sortable = true};
    uint64_t sums[3] = {0};
    bool is_known = false;
    for (size_t i = 0; i < analysis->rank_count; i++) {
        const struct storage_use *use = &analysis->ranks[i].storage;
        sums[0] += quantity(use->major_faults);
        sums[1] += quantity(use->bytes_fetched);
        sums[2] += quantity(use->bytes_sent);
        is_known |= use->is_known;
        if (!use->is_known || analysis->rank_count > reporter->rows || analysis->rank_count == 1)
            continue;
        table_add_rank(&table, analysis->ranks[i].rank);
        table_add_count(&table, quantity(use->major_faults));
        table_add_size(&table, quantity(use->bytes_fetched));
        table_add_size(&table, quantity(use->bytes_sent));
    }
    if (!is_known || !traffic_calls(&analysis->classes[PATH_APP])) {
        table_release(&table);
        return;
    }
    table_add_number(&table, 0, (struct phrase){"all"});
    table_add_count(&table, sums[0]);
    table_add_size(&table, sums[1]);
    table_add_size(&table, sums[2]);
    put_titled_table(reporter, "Past the page cache, by the kernel's count for all files", &table,
                     (struct row_links){0});
}
