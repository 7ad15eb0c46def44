/* A table in columns of plain text. */
#include <stdlib.h>

#include "common/base/memory.h"
#include "reports/text/table.h"

enum {
    COLUMN_GAP = 2
};

static size_t characters_in(const char *utf8)
{
    size_t count = 0;
    for (; *utf8; utf8++)
        count += (*utf8 & 0xc0) != 0x80;
    return count;
}

/* Row -1 is the titles. */
static const char *text_at(const struct table *table, ptrdiff_t row, size_t column)
{
    return row < 0 ? table->titles[column] : table->cells[row * table_columns(table) + column].text;
}

/* A path goes last, so that a long one does not push the numbers out of sight. */
static void put_row(struct buffer *text, const struct table *table, const size_t *widths,
                    ptrdiff_t row)
{
    size_t columns = table_columns(table), shift = table->cells[0].kind == CELL_NAME;
    for (size_t place = 0; place < columns; place++) {
        size_t column = (place + shift) % columns;
        const char *cell = text_at(table, row, column);
        size_t spare = widths[column] - characters_in(cell);
        bool to_right = table->cells[column].kind == CELL_NUMBER;
        put_padding(text, text->size + COLUMN_GAP + (to_right ? spare : 0));
        put_string(text, cell);
        if (!to_right && place + 1 < columns)
            put_padding(text, text->size + spare);
    }
    put_char(text, '\n');
}

void put_table_text(struct buffer *text, const struct table *table)
{
    size_t columns = table_columns(table), *widths = allocate(columns * sizeof *widths);
    ptrdiff_t first = table->titles ? -1 : 0, rows = (ptrdiff_t)table_rows(table);
    for (ptrdiff_t row = first; row < rows; row++) {
        for (size_t column = 0; column < columns; column++) {
            size_t width = characters_in(text_at(table, row, column));
            widths[column] = width > widths[column] ? width : widths[column];
        }
    }
    for (ptrdiff_t row = first; rows && row < rows; row++)
        put_row(text, table, widths, row);
    free(widths);
}
