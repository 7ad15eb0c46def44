/* A table for people, before it is laid out as text or HTML. Cells are added row by row. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/base/buffer.h"
#include "reports/text/amounts.h"

enum cell_kind {
    CELL_WORDS,
    CELL_NAME, /* a path, which may be long */
    CELL_NUMBER,
};

struct cell {
    enum cell_kind kind; /* the same all down a column */
    char *text;
    uint64_t number; /* to sort by */
};

struct table { /* all zeros at first, but for the first two */
    /* NULL-terminated. Without titles, each row is a label and a value. */
    const char *const *titles;
    bool sortable;
    struct cell *cells;
    size_t cell_count, text_size;
};

size_t table_columns(const struct table *table);
size_t table_rows(const struct table *table);
void table_release(struct table *table);
void put_table_text(struct buffer *text, const struct table *table);

/* Takes over `text`. */
void table_add(struct table *table, enum cell_kind kind, char *text);
void table_add_words(struct table *table, const char *words);
void table_add_number(struct table *table, uint64_t number, struct phrase phrase);
void table_add_count(struct table *table, uint64_t count);
void table_add_size(struct table *table, uint64_t bytes);
/* For a sum that lacks some of its parts. */
void table_add_least_size(struct table *table, uint64_t known, bool is_partial);
void table_add_rate(struct table *table, uint64_t bytes_a_second);
void table_add_time(struct table *table, uint64_t ns);
/* Where a number does not apply. */
void table_add_blank(struct table *table);
/* A row of a table without titles. Takes over `value`. */
void table_add_fact(struct table *table, const char *label, char *value);
