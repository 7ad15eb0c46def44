/* The report for a terminal. */
#include <ctype.h>
#include <stdlib.h>

#include "common/memory.h"
#include "reports/report/reporter.h"

enum {
    PROSE_WIDTH = 100,
    COLUMN_GAP = 2,
};

static void put_heading(struct reporter *reporter, const char *title)
{
    struct buffer *text = &reporter->out.text;
    put_char(text, '\n');
    for (; *title; title++)
        put_char(text, (char)toupper((unsigned char)*title));
    put_char(text, '\n');
}

static void put_line(struct reporter *reporter, enum tone tone, const char *line)
{
    put_format(&reporter->out.text, "%s%s\n", tone == TONE_PLAIN ? "  " : "", line);
}

/* A number keeps its unit. A path, which a sentence has only at its end, stays whole. */
static size_t unbroken_size(const char *prose)
{
    if (strchr("/\"", *prose))
        return strlen(prose);
    size_t size = strcspn(prose, " ");
    if (size && prose[size] && isdigit((unsigned char)prose[size - 1]))
        size += 1 + strcspn(prose + size + 1, " ");
    return size;
}

static void put_wrapped(struct buffer *text, const char *lead, const char *prose)
{
    put_string(text, lead);
    size_t indent = strlen(lead), column = indent;
    while (*prose) {
        size_t size = unbroken_size(prose);
        if (column > indent && column + 1 + size > PROSE_WIDTH) {
            put_format(text, "\n%*s", (int)indent, "");
            column = indent;
        } else if (column > indent) {
            put_char(text, ' ');
            column++;
        }
        put_bytes(text, prose, size);
        column += size;
        prose += size + (prose[size] == ' ');
    }
    put_char(text, '\n');
}

static void put_finding(struct reporter *reporter, const struct finding *finding)
{
    struct buffer *text = &reporter->out.text;
    put_format(text, "  %s\n", finding->title);
    put_wrapped(text, "    Seen: ", finding->evidence);
    put_wrapped(text, "    Try:  ", finding->advice);
}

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

static void put_columns(struct reporter *reporter, const struct table *table)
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
        put_row(&reporter->out.text, table, widths, row);
    free(widths);
}

static void start_file(struct reporter *reporter, const char *name)
{
    put_format(&reporter->out.text, "\nFILE %s\n", name);
}

static void put_sizes(struct reporter *reporter, const struct traffic *traffic)
{
    const char *titles[SIZE_BINS + 2] = {"sizes"};
    int bins[SIZE_BINS], count = 0;
    for (int bin = 0; bin < SIZE_BINS; bin++) {
        if (traffic->flows[READING].sizes[bin] || traffic->flows[WRITING].sizes[bin]) {
            bins[count++] = bin;
            titles[count] = size_bins[bin].name;
        }
    }
    struct table table = {.titles = titles};
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        if (!traffic->calls[direction])
            continue;
        table_add_words(&table, activity_names[direction]);
        for (int i = 0; i < count; i++)
            table_add_count(&table, traffic->flows[direction].sizes[bins[i]]);
    }
    put_table(reporter, &table);
}

void report_as_text(struct reporter *reporter)
{
    static const struct markup markup = {.heading = put_heading,
                                         .paragraph = put_line,
                                         .table = put_columns,
                                         .finding = put_finding,
                                         .start_file = start_file,
                                         .end_file = put_sizes};
    reporter->markup = &markup;
    put_sections(reporter);
}
