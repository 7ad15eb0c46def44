#include "reports/text/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"

size_t table_columns(const struct table *table)
{
    if (!table->titles)
        return 2;
    size_t count = 1;
    while (table->titles[count])
        count++;
    return count;
}

size_t table_rows(const struct table *table)
{
    return table->cell_count / table_columns(table);
}

void table_release(struct table *table)
{
    for (size_t i = 0; i < table->cell_count; i++)
        free(table->cells[i].text);
    free(table->cells);
    *table = (struct table){0};
}

static void add_cell(struct table *table, struct cell cell)
{
    table->text_size += strlen(cell.text);
    ARRAY_APPEND(table->cells, table->cell_count, cell);
}

void table_add(struct table *table, enum cell_kind kind, char *text)
{
    add_cell(table, (struct cell){kind, text, 0});
}

void table_add_words(struct table *table, const char *words)
{
    table_add(table, CELL_WORDS, copy_string(words));
}

void table_add_number(struct table *table, uint64_t number, struct phrase phrase)
{
    add_cell(table, (struct cell){CELL_NUMBER, copy_string(phrase.text), number});
}

void table_add_blank(struct table *table)
{
    table_add(table, CELL_NUMBER, copy_string("-"));
}

void table_add_count(struct table *table, uint64_t count)
{
    table_add_number(table, count, grouped(count));
}

void table_add_size(struct table *table, uint64_t bytes)
{
    table_add_number(table, bytes, bytes ? sized(bytes) : grouped(0));
}

void table_add_least_size(struct table *table, uint64_t known, bool is_partial)
{
    struct phrase least = {"unknown"};
    if (known)
        snprintf(least.text, sizeof least.text, ">%.16s", sized(known).text);
    if (is_partial)
        table_add_number(table, known, least);
    else
        table_add_size(table, known);
}

void table_add_rate(struct table *table, uint64_t bytes_a_second)
{
    if (bytes_a_second)
        add_cell(table,
                 (struct cell){CELL_NUMBER, format_string("%s/s", sized(bytes_a_second).text),
                               bytes_a_second});
    else
        table_add_blank(table);
}

void table_add_time(struct table *table, uint64_t ns)
{
    table_add_number(table, ns, ns ? lasting(ns) : grouped(0));
}

void table_add_fact(struct table *table, const char *label, char *value)
{
    table_add_words(table, label);
    table_add(table, CELL_WORDS, value);
}
