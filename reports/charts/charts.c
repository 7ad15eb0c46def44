#include "reports/charts/charts.h"

#include <math.h>

#include "reports/charts/plot.h"
#include "reports/text/amounts.h"

static const struct ramp heat_ramps[DIRECTIONS] = {
    [READING] = {4, {0xd3e6f5, 0x6fb1dd, 0x0072b2, 0x062f57}},
    [WRITING] = {4, {0xfde0c2, 0xf8a055, 0xd55e00, 0x6e2203}},
};

/* Dark to light, so that the order of ranks survives printing in grey. */
static const struct ramp rank_ramp = {6,
                                      {0x3d1a66, 0x39519c, 0x1f87a0, 0x2bb07f, 0x94cf45, 0xf2cd1d}};

static double step_seconds(const struct timeline *timeline)
{
    return fmax((double)interval_size(timeline->time), 1) / 1e9 / TIME_STEPS;
}

static void put_steps(struct buffer *text, const struct axis *axis, const double *rates,
                      const char *color)
{
    put_format(text, "<path fill=\"%s\" fill-opacity=\".25\" stroke=\"%s\" d=\"M%d %d", color,
               color, PLOT_LEFT, PLOT_BOTTOM);
    for (int step = 0; step < TIME_STEPS; step++)
        put_format(text, "V%.1fh%g", plot_y(axis, rates[step]), (double)PLOT_WIDTH / TIME_STEPS);
    put_format(text, "V%d\"/>\n", PLOT_BOTTOM);
}

void put_bandwidth_chart(struct buffer *text, const struct timeline *timeline)
{
    double rates[DIRECTIONS][TIME_STEPS] = {0}, most = 0;
    bool shown[DIRECTIONS] = {0};
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        for (int step = 0; step < TIME_STEPS; step++) {
            for (uint64_t row = 0; row < timeline->rows; row++)
                rates[direction][step] +=
                    timeline->bytes[direction][row][step] / step_seconds(timeline);
            most = fmax(most, rates[direction][step]);
            shown[direction] |= rates[direction][step] > 0;
        }
    }
    struct axis x = time_axis(timeline->time), y = byte_axis("All ranks", 0, most, "/s");
    axis_round_up(&y);
    plot_open(text, "Bandwidth over time", (struct text){0});
    put_y_axis(text, &y, true);
    put_x_axis(text, &x);
    for (int direction = 0; direction < DIRECTIONS; direction++)
        if (shown[direction])
            put_steps(text, &y, rates[direction], direction_colors[direction]);
    put_direction_key(text, shown);
    plot_close(text);
}

/* The last row may have fewer ranks than the others. */
static double rate_of_a_rank(const struct timeline *timeline, enum activity direction, int row,
                             int step)
{
    double ranks = fmin((double)timeline->ranks_per_row,
                        (double)(timeline->rank_limit - row * timeline->ranks_per_row));
    return timeline->bytes[direction][row][step] / ranks / step_seconds(timeline);
}

/* A burst into the page cache can be hundreds of times faster than the rest, which a linear scale
 * would then show in one pale shade. A logarithmic one gets two decades at least, for its ticks. */
static struct axis heat_axis(const struct timeline *timeline, enum activity direction)
{
    double most = 1, sum = 0, busy = 0;
    for (int i = 0; i < (int)timeline->rows * TIME_STEPS; i++) {
        double rate = rate_of_a_rank(timeline, direction, i / TIME_STEPS, i % TIME_STEPS);
        most = fmax(most, rate);
        sum += rate;
        busy += rate > 0;
    }
    double mean = sum / fmax(busy, 1);
    bool bursts = most > 5 * mean && mean >= 1;
    struct axis axis = byte_axis("Each rank", bursts ? fmin(most / 100, mean / 4) : 0, most, "/s");
    axis.logarithmic = bursts;
    return axis;
}

void put_heat_map(struct buffer *text, const struct timeline *timeline, enum activity direction)
{
    int rows = (int)timeline->rows;
    struct axis heat = heat_axis(timeline, direction);
    uint8_t cells[RANK_ROWS_MAX * TIME_STEPS];
    for (int i = 0; i < rows * TIME_STEPS; i++) {
        double rate = rate_of_a_rank(timeline, direction, i / TIME_STEPS, i % TIME_STEPS);
        cells[i] = rate > 0 ? (uint8_t)fmin(fmax(ceil(axis_place(&heat, rate) * SHADES_MAX), 1),
                                            SHADES_MAX)
                            : 0;
    }

    struct axis x = time_axis(timeline->time),
                y = rank_axis(rows * timeline->ranks_per_row, timeline->has_worlds);
    plot_open(text, direction == READING ? "Reads by rank" : "Writes by rank", (struct text){0});
    put_y_axis(text, &y, false);
    put_x_axis(text, &x);
    put_raster(text, cells, rows, TIME_STEPS, &heat_ramps[direction], SHADES_MAX);
    put_color_bar(text, &heat_ramps[direction], SHADES_MAX, &heat);
    plot_close(text);
}

void put_offset_chart(struct buffer *text, const struct timeline *timeline,
                      const struct offset_map *map)
{
    uint64_t ranks = timeline->rank_limit;
    int shades = ranks < SHADES_MAX ? (int)ranks : SHADES_MAX;
    uint8_t cells[MAP_ROWS * MAP_COLUMNS];
    for (int i = 0; i < MAP_ROWS * MAP_COLUMNS; i++) {
        uint64_t occupant = map->cells[i / MAP_COLUMNS][i % MAP_COLUMNS];
        cells[i] = occupant ? 1 + (occupant - 1) * shades / ranks : 0;
    }
    struct interval offsets = map->file->layouts[map->direction].offsets;
    struct axis x = time_axis(map->file->traffic.flows[map->direction].time);
    struct axis y = byte_axis("Offset", (double)offsets.first, (double)offsets.last, "");
    struct axis colors = rank_axis(ranks, timeline->has_worlds);
    plot_open(text, map->direction == READING ? "Offsets read from" : "Offsets written to",
              map->file->path);
    put_y_axis(text, &y, false);
    put_x_axis(text, &x);
    put_raster(text, cells, MAP_ROWS, MAP_COLUMNS, &rank_ramp, shades);
    put_color_bar(text, &rank_ramp, shades, &colors);
    plot_close(text);
}

static void put_bar(struct buffer *text, const struct axis *axis, double x, double width,
                    enum activity direction, uint64_t count)
{
    /* A few requests among millions must still show. */
    double height = fmax(PLOT_BOTTOM - plot_y(axis, (double)count), 1.5);
    put_format(
        text,
        "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\">"
        "<title>%s</title></rect>\n",
        x, PLOT_BOTTOM - height, width, height, direction_colors[direction],
        counted(count, activity_names[direction], direction == READING ? "reads" : "writes").text);
}

void put_size_chart(struct buffer *text, const struct traffic *traffic, const char *title)
{
    static const char *const edges[SIZE_BINS] = {"0",  "100", "1K",  "10K",  "100K",
                                                 "1M", "4M",  "10M", "100M", "1G"};
    const double bin_width = (double)PLOT_WIDTH / SIZE_BINS, margin = 3;
    double most = 1;
    for (int direction = 0; direction < DIRECTIONS; direction++)
        for (int bin = 0; bin < SIZE_BINS; bin++)
            most = fmax(most, (double)traffic->flows[direction].sizes[bin]);
    const bool shown[DIRECTIONS] = {traffic->calls[READING], traffic->calls[WRITING]};
    double width = (bin_width - 2 * margin) / (shown[READING] && shown[WRITING] ? 2 : 1);
    struct axis y = count_axis("Requests", most);
    axis_round_up(&y);
    plot_open(text, title, (struct text){0});
    put_y_axis(text, &y, true);
    put_string(text, "<g font-size=\"9.5\">");
    for (int bin = 0; bin < SIZE_BINS; bin++)
        put_x_tick(text, PLOT_LEFT + bin * bin_width, edges[bin]);
    put_string(text, "</g>");
    for (int bin = 0; bin < SIZE_BINS; bin++) {
        double x = PLOT_LEFT + bin * bin_width;
        for (int direction = WRITING; direction >= READING; direction--)
            if (traffic->flows[direction].sizes[bin])
                put_bar(text, &y, x + margin + (direction == READING && shown[WRITING]) * width,
                        width, direction, traffic->flows[direction].sizes[bin]);
    }
    put_x_title(text, "Size (bytes; a bin includes its upper end)");
    put_direction_key(text, shown);
    plot_close(text);
}
