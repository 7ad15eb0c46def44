/* One host's clock against the reference clock, fitted to round trips. docs/clocks.md has the
 * reasoning. An offset is the host's clock minus the reference clock; all times are in ns. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* At `time` on the host's clock, the offset was certainly from `low` to `high`. */
struct offset_range {
    int64_t time, low, high;
};

struct clock_knot {
    int64_t time;      /* on the host's clock */
    int64_t reference; /* the estimate of the reference clock at that moment */
    int64_t error;     /* the most by which the estimate can be wrong */
};

/* Straight from knot to knot, and at the mean drift before the first and after the last. */
struct clock_curve {
    struct clock_knot *knots;
    size_t knot_count;
    double drift;       /* the offset's mean change for each ns of the host's clock */
    double drift_error; /* how far from that the samples allow, or show, the rate to be */
    double wander;      /* the rate at which the offset may stray and return between two knots */
};

/* `ranges` are in time order, at least one, and are changed. */
struct clock_curve clock_curve_fit(struct offset_range *ranges, size_t count);
/* A clock that runs at the reference's rate. */
struct clock_curve clock_curve_constant(int64_t time, int64_t offset);
void clock_curve_release(struct clock_curve *curve);

/* The reference clock's time. Never decreases as `time` grows. */
int64_t clock_curve_correct(const struct clock_curve *curve, int64_t time);
/* The most by which that can be wrong, for any time from `first` to `last`. */
double clock_curve_error(const struct clock_curve *curve, int64_t first, int64_t last);
