#include "reports/calls/call_counts.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "reports/call_sites/location.h"
#include "reports/reader/events.h"
#include "reports/reader/transfer.h"

struct gathering {
    bool by_rank;
    size_t line_count;
    size_t *lines;                /* by site index */
    struct call_count *own, *all; /* by line */
    struct call_counts result;
};

static int compare_sites(const void *left, const void *right)
{
    const struct site *a = *(struct site *const *)left, *b = *(struct site *const *)right;
    int order = strcmp(a->function, b->function);
    return order ? order : strverscmp(a->location, b->location);
}

/* A compiler makes several calls out of one line, as it unrolls a loop or inlines a function. */
static void number_lines(struct gathering *gathering, const struct sites *sites)
{
    size_t count = 0;
    const struct site **sorted = allocate(sites->by_place.count * sizeof(struct site *));
    for (size_t i = 0; i < sites->by_place.count; i++)
        if (!site_at(sites, i)->is_of_io)
            sorted[count++] = site_at(sites, i);
    qsort(sorted, count, sizeof(struct site *), compare_sites);
    gathering->lines = allocate(sites->by_place.count * sizeof *gathering->lines);
    for (size_t i = 0; i < count; i++) {
        gathering->line_count += i == 0 || compare_sites(&sorted[i - 1], &sorted[i]) != 0;
        gathering->lines[sorted[i]->index] = gathering->line_count - 1;
    }
    free(sorted);
    gathering->line_count++; /* for sites whose description is lost */
}

static void add_calls(struct call_count *sum, const struct call_count *more)
{
    sum->site = more->site;
    sum->calls += more->calls;
    sum->bytes += more->bytes;
    sum->unsized += more->unsized;
    sum->time_ns += more->time_ns;
    if (more->has_ended && (!sum->has_ended || more->shortest.ns < sum->shortest.ns))
        sum->shortest = more->shortest;
    if (more->has_ended && (!sum->has_ended || more->longest.ns > sum->longest.ns))
        sum->longest = more->longest;
    sum->has_ended |= more->has_ended;
}

static void take(struct gathering *gathering, const struct stream *stream,
                 const struct record *record)
{
    const struct site *site = site_find(&stream->sites, record->site_counts.site);
    size_t line =
        site->index == SIZE_MAX ? gathering->line_count - 1 : gathering->lines[site->index];
    add_calls(
        &gathering->own[line],
        &(struct call_count){.site = site,
                             .calls = quantity(record->site_counts.count),
                             .bytes = quantity(record->site_counts.bytes),
                             .unsized = site_unsized_calls(site, record),
                             .time_ns = quantity(record->site_counts.time_ns),
                             .shortest = {stream->rank, quantity(record->site_counts.shortest_ns)},
                             .longest = {stream->rank, quantity(record->site_counts.longest_ns)},
                             .has_ended = record->site_counts.longest_ns >= 0});
}

static void give_rows(struct gathering *gathering)
{
    for (size_t line = 0; line < gathering->line_count; line++) {
        if (gathering->all[line].site)
            ARRAY_APPEND(gathering->result.rows, gathering->result.count, gathering->all[line]);
        gathering->all[line] = (struct call_count){0};
    }
}

static void end_rank(struct gathering *gathering, const struct stream *stream)
{
    for (size_t line = 0; line < gathering->line_count; line++) {
        struct call_count *own = &gathering->own[line], *all = &gathering->all[line];
        if (!own->site)
            continue;
        if (!all->ranks || own->time_ns < all->least.ns)
            all->least = (struct rank_time){stream->rank, own->time_ns};
        if (!all->ranks++ || own->time_ns > all->most.ns)
            all->most = (struct rank_time){stream->rank, own->time_ns};
        add_calls(all, own);
        *own = (struct call_count){0};
    }
    if (gathering->by_rank)
        give_rows(gathering);
}

struct call_counts call_counts_gather(const struct run *run, const struct rank_set *ranks,
                                      bool by_rank)
{
    struct gathering gathering = {.by_rank = by_rank};
    sites_locate(run, false);
    number_lines(&gathering, run_sites(run));
    gathering.own = allocate(gathering.line_count * sizeof *gathering.own);
    gathering.all = allocate(gathering.line_count * sizeof *gathering.all);
    const struct stream *stream;
    for (size_t i = 0; (stream = run_stream(run, i)); i++) {
        FOR_EACH_EVENT (event, run, .kinds = KIND(RECORD_SITE_COUNTS), .ranks = ranks,
                        .stream = stream)
            take(&gathering, stream, event->record);
        if (stream->ends_rank)
            end_rank(&gathering, stream);
    }
    give_rows(&gathering);
    free(gathering.own);
    free(gathering.all);
    free(gathering.lines);
    return gathering.result;
}
