/* What the sections of a report for people are put together with. */
#include <stdarg.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/quote.h"
#include "reports/report/reporter.h"

enum {
    PARAGRAPH_MAX = 1 << 17,
    /* Keeps a page small however long the names are, and if HTML needs 5 bytes for each. */
    TABLE_TEXT_MAX = 100000,
};

void put_document(struct reporter *reporter, const char *title, section *body)
{
    if (reporter->markup->start)
        reporter->markup->start(reporter, title);
    body(reporter);
    if (reporter->markup->end)
        reporter->markup->end(reporter);
}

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

void put_titled_table(struct reporter *reporter, const char *title, struct table *table,
                      struct row_links links)
{
    if (title && table->cell_count)
        reporter->markup->heading(reporter, title);
    if (table->cell_count)
        reporter->markup->table(reporter, table, links);
    table_release(table);
    outflow_drain(&reporter->out);
}

void put_table(struct reporter *reporter, struct table *table)
{
    put_titled_table(reporter, NULL, table, (struct row_links){0});
}

bool table_has_room(const struct reporter *reporter, const struct table *table)
{
    return table_rows(table) < reporter->rows &&
           (reporter->rows_were_asked_for || table->text_size < TABLE_TEXT_MAX);
}

void table_add_rank(struct table *table, uint32_t rank)
{
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%s", rank_name(rank).text);
    table_add_number(table, rank, phrase);
}

void table_add_moment(struct table *table, int64_t time)
{
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.3f s", (double)time / 1e9);
    table_add_number(table, time, phrase);
}

struct phrase share_phrase(double share)
{
    struct phrase phrase = {"under 0.1%"};
    if (share == 0 || share >= 0.001)
        snprintf(phrase.text, sizeof phrase.text, "%.*f%%", share > 0 && share < 0.0995,
                 100 * share);
    return phrase;
}

void table_add_share(struct table *table, double share)
{
    table_add_number(table, (uint64_t)(share * 1e6), share_phrase(share));
}

void table_add_name(struct table *table, const char *name)
{
    table_add(table, CELL_NAME, name ? display_sentence(text_of(name)) : copy_string("-"));
}

void table_add_file(struct table *table, const struct run *run, const struct file *file)
{
    table_add(table, CELL_NAME, file ? file_display_name(run, file) : copy_string("-"));
}
