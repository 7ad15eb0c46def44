/* The frame of a chart: its caption, axes and keys. */
#pragma once

#include "common/base/buffer.h"
#include "reports/analysis/interval.h"
#include "reports/analysis/traffic.h"

/* Where the data goes, in the SVG's units. */
enum {
    PLOT_LEFT = 56,
    PLOT_TOP = 12,
    PLOT_WIDTH = 320,
    PLOT_HEIGHT = 220,
    PLOT_RIGHT = PLOT_LEFT + PLOT_WIDTH,
    PLOT_BOTTOM = PLOT_TOP + PLOT_HEIGHT,
    SHADES_MAX = 32,
};

struct axis {
    double low, high; /* in the unit that the title names */
    double unit;      /* in bytes, nanoseconds or things */
    bool whole;       /* ticks are whole numbers */
    char title[64];
    bool logarithmic;
};

struct axis time_axis(struct interval time);
/* `per` follows the unit, as in "/s". */
struct axis byte_axis(const char *quantity, double low, double high, const char *per);
/* Each rank has a band, with its number in the middle. */
struct axis rank_axis(uint64_t ranks, bool has_worlds);
struct axis count_axis(const char *things, double most);
/* Moves the high end up to the next tick, so that no data touches the frame. */
void axis_round_up(struct axis *axis);

/* From 0 at the low end to 1 at the high end, for a value in bytes, nanoseconds or things. */
double axis_place(const struct axis *axis, double value);
/* The same as a height in the SVG. */
double plot_y(const struct axis *axis, double value);

struct ramp { /* colours as 0xRRGGBB, evenly spaced */
    int count;
    uint32_t stops[9];
};

uint32_t ramp_color(const struct ramp *ramp, int shade, int shades);

extern const char *const direction_colors[DIRECTIONS];

/* `subject` is a path, or absent. */
void plot_open(struct buffer *text, const char *title, struct text subject);
void plot_close(struct buffer *text);
/* Before the data, so that the grid lies under it. */
void put_y_axis(struct buffer *text, const struct axis *axis, bool with_grid);
void put_x_axis(struct buffer *text, const struct axis *axis);
/* For an x axis that is not linear. */
void put_x_tick(struct buffer *text, double x, const char *label);
void put_x_title(struct buffer *text, const char *title);
/* Names the colours of the directions that are `shown`. */
void put_direction_key(struct buffer *text, const bool shown[DIRECTIONS]);
void put_color_bar(struct buffer *text, const struct ramp *ramp, int shades,
                   const struct axis *axis);
/* Fills the plot with cells, the first row at the bottom. Each is 0 for empty, or 1 + a shade. */
void put_raster(struct buffer *text, const uint8_t *cells, int rows, int columns,
                const struct ramp *ramp, int shades);
