#include <math.h>
#include <stdio.h>

#include "common/base/clock.h"
#include "reports/charts/plot.h"
#include "reports/text/amounts.h"

enum {
    TICKS_MAX = 6,
    TICK_SIZE = 4,
    BAR_LEFT = PLOT_RIGHT + 8,
    BAR_WIDTH = 10,
};

static struct axis make_axis(double low, double high, double unit)
{
    return (struct axis){
        .low = low / unit, .high = fmax(high, low + fmax(1, low * 1e-9)) / unit, .unit = unit};
}

struct axis time_axis(struct interval time)
{
    bool brief = time.last < SECOND_NS;
    struct axis axis =
        make_axis((double)time.first, (double)time.last, brief ? MILLISECOND_NS : SECOND_NS);
    snprintf(axis.title, sizeof axis.title, "Time since the start (%s)", brief ? "ms" : "s");
    return axis;
}

struct axis byte_axis(const char *quantity, double low, double high, const char *per)
{
    double unit;
    const char *name = byte_unit(high, &unit);
    struct axis axis = make_axis(low, high, unit);
    axis.whole = unit == 1;
    snprintf(axis.title, sizeof axis.title, "%s (%s%s)", quantity, name, per);
    return axis;
}

struct axis rank_axis(uint64_t ranks, bool has_worlds)
{
    struct axis axis = {-0.5, (double)ranks - 0.5, 1, .whole = true, .title = "Rank"};
    if (has_worlds)
        snprintf(axis.title, sizeof axis.title, "Ranks of all worlds");
    return axis;
}

struct axis count_axis(const char *things, double most)
{
    static const char *const multiples[] = {"", " (thousands)", " (millions)", " (billions)"};
    int power = most < 1e4 ? 0 : most < 1e6 ? 1 : most < 1e9 ? 2 : 3;
    struct axis axis = make_axis(0, most, pow(1000, power));
    axis.whole = !power;
    snprintf(axis.title, sizeof axis.title, "%s%s", things, multiples[power]);
    return axis;
}

/* 1, 2 or 5 times a power of ten. */
static double tick_step(const struct axis *axis, int ticks_max)
{
    double least = fmax((axis->high - axis->low) / ticks_max, axis->whole);
    double power = pow(10, floor(log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

void axis_round_up(struct axis *axis)
{
    double step = tick_step(axis, TICKS_MAX);
    axis->high = (floor(axis->high / step) + 1) * step;
}

double axis_place(const struct axis *axis, double value)
{
    value /= axis->unit;
    return axis->logarithmic ? log(value / axis->low) / log(axis->high / axis->low)
                             : (value - axis->low) / (axis->high - axis->low);
}

struct ticks {
    int count;
    struct {
        double place; /* from 0 to 1 */
        char label[48];
    } at[TICKS_MAX + 1];
};

static void add_tick(struct ticks *ticks, const struct axis *axis, double value, int decimals)
{
    ticks->at[ticks->count].place = axis_place(axis, value * axis->unit);
    snprintf(ticks->at[ticks->count++].label, sizeof ticks->at->label, "%.*f", decimals, value);
}

static struct ticks powers_of_ten(const struct axis *axis)
{
    struct ticks ticks = {0};
    for (int power = (int)ceil(log10(axis->low));
         pow(10, power) <= axis->high && ticks.count <= TICKS_MAX; power++)
        add_tick(&ticks, axis, pow(10, power), power < 0 ? -power : 0);
    return ticks;
}

static struct ticks ticks_of(const struct axis *axis, int ticks_max)
{
    if (axis->logarithmic)
        return powers_of_ten(axis);
    struct ticks ticks = {0};
    double step = tick_step(axis, ticks_max), first = ceil(axis->low / step);
    int decimals = (int)fmax(0, -floor(log10(step) + 1e-6));
    while (ticks.count <= ticks_max) {
        double value = fabs(first + ticks.count) * step;
        if (value > axis->high + step * 1e-6)
            break;
        add_tick(&ticks, axis, value, decimals);
    }
    return ticks;
}

double plot_y(const struct axis *axis, double value)
{
    return PLOT_BOTTOM - PLOT_HEIGHT * axis_place(axis, value);
}

static void put_upright_title(struct buffer *text, int x, const char *title)
{
    put_format(text,
               "<text transform=\"translate(%d %d) rotate(-90)\" font-size=\"12\">%s</text>\n", x,
               PLOT_TOP + PLOT_HEIGHT / 2, title);
}

/* `side` is -1 for ticks to the left of x, and 1 for the right. */
static void put_upright_ticks(struct buffer *text, const struct axis *axis, int x, int side,
                              bool with_grid)
{
    struct ticks ticks = ticks_of(axis, TICKS_MAX);
    for (int i = 0; i < ticks.count; i++) {
        double y = PLOT_BOTTOM - PLOT_HEIGHT * ticks.at[i].place;
        if (with_grid)
            put_format(text, "<path d=\"M%d %.1fh%d\" stroke=\"#e4e8ec\"/>", x, y, PLOT_WIDTH);
        put_format(text,
                   "<path d=\"M%d %.1fh%d\" stroke=\"#57606a\"/>"
                   "<text x=\"%d\" y=\"%.1f\" text-anchor=\"%s\">%s</text>\n",
                   x, y, side * TICK_SIZE, x + side * (TICK_SIZE + 2), y + 4,
                   side < 0 ? "end" : "start", ticks.at[i].label);
    }
}

void put_y_axis(struct buffer *text, const struct axis *axis, bool with_grid)
{
    put_upright_ticks(text, axis, PLOT_LEFT, -1, with_grid);
    put_upright_title(text, 13, axis->title);
}

void put_x_tick(struct buffer *text, double x, const char *label)
{
    put_format(text,
               "<path d=\"M%.1f %dv%d\" stroke=\"#57606a\"/><text x=\"%.1f\" y=\"%d\">%s</text>\n",
               x, PLOT_BOTTOM, TICK_SIZE, x, PLOT_BOTTOM + 17, label);
}

void put_x_title(struct buffer *text, const char *title)
{
    put_format(text, "<text x=\"%d\" y=\"%d\" font-size=\"12\">%s</text>\n",
               PLOT_LEFT + PLOT_WIDTH / 2, PLOT_BOTTOM + 35, title);
}

void put_x_axis(struct buffer *text, const struct axis *axis)
{
    struct ticks ticks = ticks_of(axis, TICKS_MAX);
    if (strlen(ticks.at[0].label) > 7)
        ticks = ticks_of(axis, TICKS_MAX / 2);
    for (int i = 0; i < ticks.count; i++)
        put_x_tick(text, PLOT_LEFT + PLOT_WIDTH * ticks.at[i].place, ticks.at[i].label);
    put_x_title(text, axis->title);
}

void put_color_bar(struct buffer *text, const struct ramp *ramp, int shades,
                   const struct axis *axis)
{
    /* Each lies over the last, so that no seam shows. */
    for (int shade = 0; shade < shades; shade++)
        put_format(text, "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%.2f\" fill=\"#%06x\"/>",
                   BAR_LEFT, PLOT_TOP, BAR_WIDTH, (double)PLOT_HEIGHT * (shades - shade) / shades,
                   ramp_color(ramp, shade, shades));
    put_upright_ticks(text, axis, BAR_LEFT + BAR_WIDTH, 1, false);
    put_upright_title(text, BAR_LEFT + 58, axis->title);
}
