#pragma once

#include <stdint.h>

/* Of times or offsets, from `first` up to but not including `last`. All zeros is empty. */
struct interval {
    int64_t first, last;
};

static inline int64_t interval_size(struct interval interval)
{
    return interval.last - interval.first;
}

static inline void interval_widen(struct interval *interval, struct interval other)
{
    if (!other.last)
        return;
    if (!interval->last || other.first < interval->first)
        interval->first = other.first;
    if (other.last > interval->last)
        interval->last = other.last;
}

/* Its size is 0 or less if they do not meet. */
static inline struct interval interval_common(struct interval a, struct interval b)
{
    return (struct interval){a.first > b.first ? a.first : b.first,
                             a.last < b.last ? a.last : b.last};
}

/* For intervals in order of their start: how much of this one lies after all the earlier ones. */
static inline int64_t interval_beyond(int64_t *reached, struct interval next)
{
    int64_t start = next.first > *reached ? next.first : *reached;
    if (next.last <= start)
        return 0;
    *reached = next.last;
    return next.last - start;
}
