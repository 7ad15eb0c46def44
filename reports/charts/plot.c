#include "reports/charts/plot.h"

#include <math.h>
#include <stdlib.h>

#include "common/base/quote.h"

enum {
    FIGURE_WIDTH = 448,
    FIGURE_HEIGHT = 274,
};

/* Two that people with any common colour blindness can tell apart. */
const char *const direction_colors[DIRECTIONS] = {"#0072b2", "#d55e00"};

uint32_t ramp_color(const struct ramp *ramp, int shade, int shades)
{
    double place = shades > 1 ? (double)shade * (ramp->count - 1) / (shades - 1) : 0;
    int stop = (int)fmin(place, ramp->count - 2);
    uint32_t color = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        double from = ramp->stops[stop] >> shift & 0xff, to = ramp->stops[stop + 1] >> shift & 0xff;
        color |= (uint32_t)lround(from + (to - from) * (place - stop)) << shift;
    }
    return color;
}

/* The caption has room for the last component, and shows the rest on request. */
static void put_subject(struct buffer *text, struct text path)
{
    const char *slash = memrchr(path.data, '/', path.size);
    size_t start = slash ? slash + 1 - path.data : 0;
    char *whole = display_name(path);
    char *last = display_name((struct text){path.data + start, path.size - start});
    put_string(text, " <span title=\"");
    put_markup_text(text, text_of(whole));
    put_string(text, "\">");
    put_markup_text(text, text_of(last));
    put_string(text, "</span>");
    free(whole);
    free(last);
}

void plot_open(struct buffer *text, const char *title, struct text subject)
{
    put_format(text, "<figure><figcaption>%s", title);
    if (subject.data)
        put_subject(text, subject);
    put_format(text,
               "</figcaption>\n<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\" "
               "font-size=\"11\" text-anchor=\"middle\" fill=\"#1c2128\">\n",
               FIGURE_WIDTH, FIGURE_HEIGHT, title);
}

void plot_close(struct buffer *text)
{
    put_format(
        text,
        "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"none\" stroke=\"#57606a\"/>"
        "</svg></figure>\n",
        PLOT_LEFT, PLOT_TOP, PLOT_WIDTH, PLOT_HEIGHT);
}

void put_direction_key(struct buffer *text, const bool shown[DIRECTIONS])
{
    int y = PLOT_TOP;
    for (int direction = WRITING; direction >= READING; direction--) {
        if (!shown[direction])
            continue;
        put_format(text,
                   "<rect x=\"%d\" y=\"%d\" width=\"10\" height=\"10\" fill=\"%s\"/>"
                   "<text x=\"%d\" y=\"%d\" text-anchor=\"start\" font-size=\"12\">%s</text>\n",
                   PLOT_RIGHT + 8, y, direction_colors[direction], PLOT_RIGHT + 23, y + 9,
                   activity_names[direction]);
        y += 18;
    }
}

/* A run of equal cells is one stroke, as wide as a row is high. */
static void put_runs(struct buffer *paths, const uint8_t *cells, int row, int columns)
{
    for (int start = 0, end; start < columns; start = end) {
        for (end = start + 1; end < columns && cells[end] == cells[start];)
            end++;
        if (cells[start])
            put_format(&paths[cells[start] - 1], "M%d %dh%d", start, row, end - start);
    }
}

void put_raster(struct buffer *text, const uint8_t *cells, int rows, int columns,
                const struct ramp *ramp, int shades)
{
    struct buffer paths[SHADES_MAX] = {0};
    for (int row = 0; row < rows; row++)
        put_runs(paths, cells + row * columns, row, columns);
    put_format(text,
               "<g transform=\"translate(%d %d) scale(%f %f) translate(0 .5)\" "
               "shape-rendering=\"crispEdges\">\n",
               PLOT_LEFT, PLOT_BOTTOM, (double)PLOT_WIDTH / columns, -(double)PLOT_HEIGHT / rows);
    for (int shade = 0; shade < shades; shade++) {
        if (paths[shade].size)
            put_format(text, "<path stroke=\"#%06x\" d=\"%.*s\"/>\n",
                       ramp_color(ramp, shade, shades), (int)paths[shade].size, paths[shade].data);
        buffer_release(&paths[shade]);
    }
    put_string(text, "</g>\n");
}
