/* The report as one page that needs no other file. */
#include "common/base/embed.h"
#include "common/base/quote.h"
#include "reports/charts/charts.h"
#include "reports/report/reporter.h"

EMBED_FILE(report_style, "reports/report/page.css");
EMBED_FILE(report_script, "reports/report/sort_tables.js");

/* `tag` may have attributes. */
static void put_element(struct buffer *text, const char *tag, const char *content)
{
    put_format(text, "<%s>", tag);
    put_markup_text(text, text_of(content));
    put_format(text, "</%.*s>\n", (int)strcspn(tag, " "), tag);
}

static void put_heading(struct reporter *reporter, const char *title)
{
    put_element(&reporter->out.text, "h2", title);
}

static void put_prose(struct reporter *reporter, enum tone tone, const char *prose)
{
    static const char *const tags[] = {
        [TONE_PLAIN] = "p", [TONE_NOTE] = "p class=note", [TONE_ALARM] = "p class=alarm"};
    put_element(&reporter->out.text, tags[tone], prose);
}

static void put_finding(struct reporter *reporter, const struct finding *finding)
{
    struct buffer *text = &reporter->out.text;
    put_string(text, "<article class=finding>");
    put_element(text, "h3", finding->title);
    put_element(text, "p", finding->evidence);
    put_string(text, "<p><b>Try:</b> ");
    put_markup_text(text, text_of(finding->advice));
    put_string(text, "</p></article>\n");
}

static const char *const cell_classes[] = {
    [CELL_WORDS] = " class=words", [CELL_NAME] = " class=name", [CELL_NUMBER] = ""};

static void put_titles(struct buffer *text, const struct table *table)
{
    put_string(text, "<thead><tr>");
    for (size_t i = 0; table->cell_count && table->titles[i]; i++) {
        put_format(text, "<th%s>", cell_classes[table->cells[i].kind]);
        put_element(text, table->sortable ? "button" : "span", table->titles[i]);
    }
    put_string(text, "</thead>");
}

static void put_cells(struct reporter *reporter, const struct table *table)
{
    struct buffer *text = &reporter->out.text;
    put_format(text, "<div class=%s><table>",
               !table->titles    ? "facts"
               : table->sortable ? "sortable"
                                 : "figures");
    if (table->titles)
        put_titles(text, table);
    put_string(text, "<tbody>");
    size_t columns = table_columns(table);
    for (size_t i = 0; i < table->cell_count; i++) {
        const struct cell *cell = &table->cells[i];
        put_string(text, i % columns ? "<td" : "\n<tr><td");
        put_string(text, cell_classes[cell->kind]);
        if (cell->number && table->sortable) {
            put_string(text, " data-n=");
            put_unsigned(text, cell->number);
        }
        put_char(text, '>');
        put_markup_text(text, text_of(cell->text));
    }
    put_string(text, "\n</table></div>\n");
}

static void start_file(struct reporter *reporter, const char *name)
{
    put_string(&reporter->out.text, "<section class=file><div>");
    put_element(&reporter->out.text, "h3", name);
}

static void end_file(struct reporter *reporter, const struct traffic *traffic)
{
    put_string(&reporter->out.text, "</div>");
    put_size_chart(&reporter->out.text, traffic, "Request sizes of this file");
    put_string(&reporter->out.text, "</section>\n");
}

static void put_charts(struct reporter *reporter)
{
    struct buffer *text = &reporter->out.text;
    const struct timeline *timeline = reporter->timeline;
    const struct traffic *app = &reporter->analysis->classes[PATH_APP];
    put_heading(reporter, "Charts");
    put_string(text, "<div class=charts>\n");
    put_bandwidth_chart(text, timeline);
    for (int direction = WRITING; direction >= READING; direction--)
        if (app->flows[direction].bytes)
            put_heat_map(text, timeline, direction);
    put_size_chart(text, app, "Request sizes");
    for (size_t i = 0; i < timeline->map_count; i++)
        put_offset_chart(text, timeline, &timeline->maps[i]);
    put_string(text, "</div>\n");
}

void report_as_html(struct reporter *reporter)
{
    static const struct markup markup = {put_heading, put_prose, put_cells, put_finding,
                                         start_file,  end_file,  put_charts};
    reporter->markup = &markup;
    put_format(&reporter->out.text,
               "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
               "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
               "style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:\">\n"
               "<meta name=viewport content=\"width=device-width\">\n"
               "<link rel=icon href=\"data:,\">\n<title>lanltrace report</title>\n"
               "<style>\n%s</style>\n<h1>lanltrace report</h1>\n",
               report_style);
    put_sections(reporter);
    put_format(&reporter->out.text, "<script>\n%s</script>\n</html>\n", report_script);
}
