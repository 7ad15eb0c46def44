/* The report for a terminal. */
#include <ctype.h>

#include "reports/report/reporter.h"

enum {
    PROSE_WIDTH = 100,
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

static void put_finding_lines(struct reporter *reporter, const struct finding *finding,
                              const char *cost, const char *where)
{
    struct buffer *text = &reporter->out.text;
    put_format(text, "  %s%s%s\n", finding->title, cost ? ": " : "", cost ? cost : "");
    put_wrapped(text, "    Seen:  ", finding->evidence);
    if (where)
        put_wrapped(text, "    Where: ", where);
    if (finding->advice)
        put_wrapped(text, "    Try:   ", finding->advice);
}

static void put_columns(struct reporter *reporter, const struct table *table,
                        struct row_links links)
{
    (void)links;
    put_table_text(&reporter->out.text, table);
}

static void start_file(struct reporter *reporter, const char *name)
{
    put_format(&reporter->out.text, "\nFILE %s\n", name);
}

const struct markup text_markup = {.heading = put_heading,
                                   .paragraph = put_line,
                                   .table = put_columns,
                                   .finding = put_finding_lines,
                                   .start_file = start_file};
