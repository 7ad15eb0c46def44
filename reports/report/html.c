/* The report as one page that needs no other file. */
#include <inttypes.h>

#include "common/base/embed.h"
#include "common/base/quote.h"
#include "reports/report/reporter.h"

EMBED_FILE(report_style, "reports/report/page/page.css");
EMBED_FILE(sorting_script, "reports/report/page/sort_tables.js");
EMBED_FILE(data_script, "reports/report/page/data.js");
EMBED_FILE(charts_script, "reports/report/page/charts.js");
EMBED_FILE(view_script, "reports/report/page/view.js");
EMBED_FILE(files_script, "reports/report/page/files.js");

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
    static const char *const tags[] = {[TONE_PLAIN] = "p",
                                       [TONE_LEAD] = "p class=lead",
                                       [TONE_NOTE] = "p class=note",
                                       [TONE_ALARM] = "p class=alarm"};
    put_element(&reporter->out.text, tags[tone], prose);
}

static void put_links(struct buffer *text, const struct file *file, struct interval time)
{
    if (file)
        put_format(text, " data-file=%zu", file->index);
    if (time.last)
        put_format(text, " data-from=%" PRId64 " data-to=%" PRId64, time.first, time.last);
    if (file || time.last)
        put_string(text, " tabindex=0");
}

static void put_labelled(struct buffer *text, const char *label, const char *content)
{
    put_format(text, "<p><b>%s:</b> ", label);
    put_markup_text(text, text_of(content));
    put_string(text, "</p>");
}

static void put_article(struct reporter *reporter, const struct finding *finding, const char *cost,
                        const char *where)
{
    struct buffer *text = &reporter->out.text;
    put_string(text,
               finding->advice ? "<article class=finding" : "<article class=\"finding gone\"");
    if (reporter->timeline && finding->time.last)
        put_links(text, finding->file, finding->time);
    put_string(text, "><div>");
    put_element(text, "h3", finding->title);
    put_element(text, "p", cost ? cost : "");
    put_string(text, "</div><div>");
    put_element(text, "p", finding->evidence);
    if (where)
        put_labelled(text, "Where", where);
    put_string(text, "</div>");
    if (finding->advice)
        put_labelled(text, "Try", finding->advice);
    put_string(text, "</article>\n");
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

static void put_cells(struct reporter *reporter, const struct table *table, struct row_links links)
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
        if (i % columns == 0) {
            put_string(text, "\n<tr");
            put_links(text, links.files ? links.files[i / columns] : NULL,
                      links.times ? links.times[i / columns] : (struct interval){0});
            put_char(text, '>');
        }
        put_string(text, "<td");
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
    put_element(&reporter->out.text, "h3 class=file", name);
}

static void put_charts(struct reporter *reporter)
{
    put_heading(reporter, "Charts");
    put_string(&reporter->out.text,
               "<div id=charts><p class=controls><button id=back>Back</button> "
               "<button id=whole>Whole run</button> <span id=resolution></span></p></div>\n");
}

static void put_file_search(struct reporter *reporter)
{
    put_string(&reporter->out.text,
               "<p class=controls><input id=search type=search aria-label=\"Search files\" "
               "placeholder=\"Search all files by name\"> <span id=found>Click a row for its "
               "details.</span></p><div id=results class=sortable hidden></div>\n");
}

static void start_page(struct reporter *reporter, const char *title)
{
    put_format(&reporter->out.text,
               "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
               "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
               "style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:\">\n"
               "<meta name=viewport content=\"width=device-width\">\n"
               "<link rel=icon href=\"data:,\">\n<title>%s</title>\n"
               "<style>\n%s</style>\n<h1>%s</h1>\n",
               title, report_style, title);
}

static void end_page(struct reporter *reporter)
{
    struct buffer *text = &reporter->out.text;
    put_format(text, "<script>\n%s</script>\n", sorting_script);
    if (reporter->timeline && traffic_calls(&reporter->analysis->classes[PATH_APP])) {
        put_string(text, "<script type=application/json id=data>");
        put_page_data(reporter);
        put_format(text, "</script>\n<script>\n%s%s%s%s</script>\n", data_script, charts_script,
                   view_script, files_script);
    }
    put_string(text, "</html>\n");
}

const struct markup html_markup = {put_heading, put_prose, put_cells,  put_article,    start_file,
                                   start_page,  end_page,  put_charts, put_file_search};
