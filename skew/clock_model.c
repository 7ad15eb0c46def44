#include "skew/clock_model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"
#include "skew/clock_curve.h"

/* 73 years of uptime. Differences of smaller times cannot overflow. */
#define TIME_LIMIT (INT64_C(1) << 61)

struct host_clock {
    char *host;
    struct clock_curve curve; /* has no knots until the host is sampled or added */
    int64_t wall_offset;
    int64_t first, last; /* what it traced, or else what was sampled */
    bool measured, traced;
};

struct clock_model {
    struct host_clock **clocks; /* the reference, then the others by name */
    size_t count;
};

static struct host_clock *insert_host(struct clock_model *model, size_t index, const char *host)
{
    struct host_clock *clock = allocate(sizeof *clock);
    clock->host = copy_string(host);
    ARRAY_APPEND(model->clocks, model->count, clock);
    for (size_t i = model->count - 1; i > index; i--)
        model->clocks[i] = model->clocks[i - 1];
    return model->clocks[index] = clock;
}

static struct host_clock *find_or_insert_host(struct clock_model *model, const char *host)
{
    if (strcmp(host, model->clocks[0]->host) == 0)
        return model->clocks[0];
    size_t low = 1, high = model->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        int order = strverscmp(host, model->clocks[middle]->host);
        if (order == 0)
            return model->clocks[middle];
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return insert_host(model, low, host);
}

/* A launcher may put the probe's rank 0 on another host than the job's. */
static bool is_usable(const struct clock_sample *sample, const char *reference_host)
{
    return strcmp(sample->reference_host, reference_host) == 0 &&
           strcmp(sample->host, reference_host) != 0 && sample->sent >= 0 &&
           sample->sent <= sample->received && sample->received < TIME_LIMIT &&
           sample->remote >= 0 && sample->remote < TIME_LIMIT;
}

static int by_host_and_time(const void *left, const void *right)
{
    const struct clock_sample *a = *(const struct clock_sample *const *)left;
    const struct clock_sample *b = *(const struct clock_sample *const *)right;
    int order = strcmp(a->host, b->host);
    return order ? order : (a->remote > b->remote) - (a->remote < b->remote);
}

static void fit_host(struct host_clock *clock, const struct clock_sample **samples, size_t count)
{
    struct offset_range *ranges = allocate(count * sizeof *ranges);
    for (size_t i = 0; i < count; i++) {
        int64_t time = samples[i]->remote;
        ranges[i] =
            (struct offset_range){time, time - samples[i]->received, time - samples[i]->sent};
    }
    clock->first = ranges[0].time;
    clock->last = ranges[count - 1].time;
    clock->wall_offset = samples[0]->wall_offset;
    clock->curve = clock_curve_fit(ranges, count);
    clock->measured = true;
    free(ranges);
}

struct clock_model *clock_model_create(const char *reference_host, int64_t reference_wall_offset,
                                       const struct clock_sample *samples, size_t count)
{
    struct clock_model *model = allocate(sizeof *model);
    struct host_clock *reference = insert_host(model, 0, reference_host);
    reference->wall_offset = reference_wall_offset;
    reference->measured = true;

    const struct clock_sample **usable = allocate((count + 1) * sizeof(void *));
    size_t usable_count = 0;
    for (size_t i = 0; i < count; i++)
        if (is_usable(&samples[i], reference_host))
            usable[usable_count++] = &samples[i];
    qsort(usable, usable_count, sizeof(void *), by_host_and_time);
    for (size_t start = 0, end = 0; start < usable_count; start = end) {
        while (end < usable_count && strcmp(usable[end]->host, usable[start]->host) == 0)
            end++;
        fit_host(find_or_insert_host(model, usable[start]->host), usable + start, end - start);
    }
    free(usable);
    return model;
}

void clock_model_destroy(struct clock_model *model)
{
    if (!model)
        return;
    for (size_t i = 0; i < model->count; i++) {
        clock_curve_release(&model->clocks[i]->curve);
        free(model->clocks[i]->host);
        free(model->clocks[i]);
    }
    free(model->clocks);
    free(model);
}

const struct host_clock *clock_model_add_host(struct clock_model *model, const char *host,
                                              int64_t wall_offset, int64_t first, int64_t last)
{
    struct host_clock *reference = model->clocks[0], *clock = find_or_insert_host(model, host);
    if (!clock->traced && clock != reference)
        clock->wall_offset = wall_offset;
    if (!clock->traced || first < clock->first)
        clock->first = first;
    if (!clock->traced || last > clock->last)
        clock->last = last;
    clock->traced = true;
    if (!clock->curve.knots)
        clock->curve = clock_curve_constant(first, reference->wall_offset - clock->wall_offset);
    return clock;
}

int64_t host_clock_correct(const struct host_clock *clock, int64_t time)
{
    return clock_curve_correct(&clock->curve, time);
}

bool host_clock_is_measured(const struct host_clock *clock)
{
    return clock->measured;
}

size_t clock_model_host_count(const struct clock_model *model)
{
    return model->count;
}

struct clock_estimate clock_model_estimate(const struct clock_model *model, size_t index)
{
    const struct host_clock *reference = model->clocks[0], *clock = model->clocks[index];
    if (clock == reference)
        return (struct clock_estimate){.host = clock->host};
    const struct clock_curve *curve = &clock->curve;
    int64_t offset = clock->first - clock_curve_correct(curve, clock->first);
    return (struct clock_estimate){
        .host = clock->host,
        .monotonic_offset = offset,
        .wall_offset = offset + (clock->wall_offset - reference->wall_offset),
        .drift = curve->drift / (1 - curve->drift),
        .error = clock->measured ? clock_curve_error(curve, clock->first, clock->last) : INFINITY,
    };
}
