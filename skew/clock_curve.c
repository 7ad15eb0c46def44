#include "skew/clock_curve.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "common/base/memory.h"

/* The fastest that adjtime and ntpd slew a clock. */
#define SLEW 500e-6
/* The most that two clocks' rates differ by, unless their samples prove more. */
#define RATE_LIMIT (2 * SLEW)
/* How fast the offset may leave its course and return between two samples, unseen. */
#define UNSEEN_WANDER 10e-6
/* A drift that is known no better than this is likelier to be near zero than mid-range. */
#define VAGUE_DRIFT 50e-6
/* Keeps corrected time moving forward even if the samples are nonsense. */
#define DRIFT_LIMIT 0.5

static double clamp(double value, double low, double high)
{
    return fmin(fmax(value, low), high);
}

/* The fastest rise (sign 1) or fall (sign -1) of the offset that some pair of ranges proves.
 * Each pass moves to the slope of the pair that the present rate explains worst. */
static double proven_rate(const struct offset_range *ranges, size_t count, int sign)
{
    double rate = -RATE_LIMIT;
    for (;;) {
        double worst = 0, next = rate;
        double start = INFINITY, start_time = 0;
        for (size_t i = 0; i < count; i++) {
            double time = ranges[i].time - ranges[0].time;
            double a = sign * (double)(ranges[i].low - ranges[0].low) - rate * time;
            double b = sign * (double)(ranges[i].high - ranges[0].low) - rate * time;
            double excess = fmin(a, b) - start;
            if (excess > worst && time > start_time) {
                worst = excess;
                next = rate + excess / (time - start_time);
            }
            if (fmax(a, b) < start) {
                start = fmax(a, b);
                start_time = time;
            }
        }
        if (next - rate < 1e-13)
            return sign * rate;
        rate = next;
    }
}

static void narrow(struct offset_range *range, const struct offset_range *by, double rate)
{
    double slack = ceil(rate * llabs(range->time - by->time));
    if (slack < by->low - range->low)
        range->low = by->low - (int64_t)slack;
    if (slack < range->high - by->high)
        range->high = by->high + (int64_t)slack;
}

/* Of trips made close together, one may have been quick going out and another coming back. */
static void narrow_by_neighbours(struct offset_range *ranges, size_t count, double rate)
{
    for (size_t i = 1; i < count; i++)
        narrow(&ranges[i], &ranges[i - 1], rate);
    for (size_t i = count - 1; i > 0; i--)
        narrow(&ranges[i - 1], &ranges[i], rate);
}

static bool says_more(const struct offset_range *a, const struct offset_range *b, double rate)
{
    return (a->high - a->low) + rate * llabs(a->time - b->time) <= b->high - b->low;
}

/* Drops each delayed trip that says less about its own moment than a quicker one does, given that
 * a range grows vaguer at `rate`. */
static size_t drop_vague(struct offset_range *ranges, size_t count, double rate, bool keep_ends)
{
    size_t kept = 0, first = keep_ends, end = count - keep_ends;
    for (size_t i = 0; i < count; i++) {
        if (kept && i < end && says_more(&ranges[kept - 1], &ranges[i], rate))
            continue;
        while (kept > first && says_more(&ranges[i], &ranges[kept - 1], rate))
            kept--;
        ranges[kept++] = ranges[i];
    }
    return kept;
}

/* Ranges grow vague much faster beyond the first and last than between them. */
static size_t keep_best(struct offset_range *ranges, size_t count, double rate)
{
    return drop_vague(ranges, drop_vague(ranges, count, rate + 2 * SLEW, false), rate, true);
}

static int64_t middle(const struct offset_range *range)
{
    return range->low + (range->high - range->low) / 2;
}

/* The offset at ranges[0].time of the line with this drift that has most room in all ranges. */
static int64_t line_start(const struct offset_range *ranges, size_t count, double drift)
{
    struct offset_range room = ranges[0];
    for (size_t i = 1; i < count; i++) {
        int64_t rise = llround(drift * (ranges[i].time - room.time));
        struct offset_range moved = {room.time, ranges[i].low - rise, ranges[i].high - rise};
        narrow(&room, &moved, 0);
    }
    return middle(&room);
}

static void add_knot(struct clock_curve *curve, const struct offset_range *range, int64_t offset)
{
    struct clock_knot knot = {.time = range->time, .reference = range->time - offset};
    if (curve->knot_count && knot.reference < curve->knots[curve->knot_count - 1].reference)
        knot.reference = curve->knots[curve->knot_count - 1].reference;
    offset = knot.time - knot.reference;
    knot.error = fmax(llabs(offset - range->low), llabs(range->high - offset));
    ARRAY_APPEND(curve->knots, curve->knot_count, knot);
}

/* Every drift from `least` to `most` fits all ranges: one line averages their noise away. */
static struct clock_curve fit_line(struct offset_range *ranges, size_t count, double least,
                                   double most)
{
    double drift = most - least < 2 * VAGUE_DRIFT ? (least + most) / 2 : clamp(0, least, most);
    struct clock_curve curve = {.drift = clamp(drift, -DRIFT_LIMIT, DRIFT_LIMIT),
                                .wander = UNSEEN_WANDER};
    int64_t start_time = ranges[0].time, start = line_start(ranges, count, curve.drift);
    count = keep_best(ranges, count, curve.wander + 2 * fabs(curve.drift));
    for (size_t i = 0; i < count; i++)
        add_knot(&curve, &ranges[i], start + llround(curve.drift * (ranges[i].time - start_time)));
    return curve;
}

/* No line fits: the rate has been as low as `least` and as high as `most`. Follow the ranges. */
static struct clock_curve fit_bends(struct offset_range *ranges, size_t count, double least,
                                    double most)
{
    struct clock_curve curve = {.wander = UNSEEN_WANDER + (most - least)};
    count = keep_best(ranges, count, curve.wander + 2 * fmax(fabs(least), fabs(most)));
    for (size_t i = 0; i < count; i++)
        add_knot(&curve, &ranges[i], middle(&ranges[i]));
    const struct offset_range *last = &ranges[count - 1];
    double mean = (middle(last) - middle(ranges)) / fmax(last->time - ranges->time, 1);
    curve.drift = clamp(clamp(mean, least, most), -DRIFT_LIMIT, DRIFT_LIMIT);
    return curve;
}

struct clock_curve clock_curve_fit(struct offset_range *ranges, size_t count)
{
    double rise = proven_rate(ranges, count, 1), fall = proven_rate(ranges, count, -1);
    narrow_by_neighbours(ranges, count, RATE_LIMIT + fmax(0, fmax(rise, -fall)));
    struct clock_curve curve =
        rise <= fall ? fit_line(ranges, count, rise, fall) : fit_bends(ranges, count, fall, rise);
    curve.drift_error = fmax(fabs(rise - curve.drift), fabs(fall - curve.drift));
    return curve;
}

struct clock_curve clock_curve_constant(int64_t time, int64_t offset)
{
    struct clock_curve curve = {0};
    add_knot(&curve, &(struct offset_range){time, offset, offset}, offset);
    return curve;
}

void clock_curve_release(struct clock_curve *curve)
{
    free(curve->knots);
    *curve = (struct clock_curve){0};
}

int64_t clock_curve_correct(const struct clock_curve *curve, int64_t time)
{
    const struct clock_knot *knot = curve->knots, *last = knot + curve->knot_count - 1;
    for (size_t left = curve->knot_count; left > 1; left -= left / 2)
        if (knot[left / 2].time <= time)
            knot += left / 2;
    double elapsed = time - knot->time;
    if (elapsed < 0 || knot == last)
        return knot->reference + (int64_t)(elapsed * (1 - curve->drift));
    double share = elapsed / (knot[1].time - knot->time);
    return knot->reference + (int64_t)(share * (knot[1].reference - knot->reference));
}

/* What the offset gained between two knots looks like drift, but may have been a slew at any
 * moment. It may also have strayed the other way for half of the gap. */
static double error_between(const struct clock_curve *curve, const struct clock_knot *a,
                            const struct clock_knot *b)
{
    int64_t gap = b->time - a->time, gained = gap - (b->reference - a->reference);
    return fmax(a->error, b->error) + llabs(gained) + curve->wander * gap / 2;
}

/* Past the samples, nothing would show that a slew has begun. */
static double error_beyond(const struct clock_curve *curve, const struct clock_knot *knot,
                           int64_t distance)
{
    return distance < 0 ? 0 : knot->error + (curve->drift_error + SLEW) * distance;
}

double clock_curve_error(const struct clock_curve *curve, int64_t first, int64_t last)
{
    const struct clock_knot *start = curve->knots, *end = start + curve->knot_count - 1;
    double error = fmax(error_beyond(curve, start, start->time - first),
                        error_beyond(curve, end, last - end->time));
    for (const struct clock_knot *knot = start; knot < end; knot++)
        if (knot[1].time >= first && knot->time <= last)
            error = fmax(error, error_between(curve, knot, knot + 1));
    return error + 2; /* for rounding to whole ns */
}
