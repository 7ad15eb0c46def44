/* The sections that say when the time went, and from where. */
#include <math.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/quote.h"
#include "reports/call_sites/own_frame.h"
#include "reports/report/reporter.h"

static int longer_first(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)right, *(const uint64_t *)left);
}

/* So that the longest fill the rows. */
static uint64_t least_shown(const struct phases *phases, size_t rows)
{
    if (phases->count <= rows)
        return 0;
    uint64_t *times = allocate(phases->count * sizeof *times);
    for (size_t i = 0; i < phases->count; i++)
        times[i] = phases->items[i].io_ns;
    qsort(times, phases->count, sizeof *times, longer_first);
    uint64_t least = times[rows - 1];
    free(times);
    return least;
}

void put_phases(struct reporter *reporter)
{
    static const char *const titles[] = {"largest file", "phase",        "start",        "length",
                                         "read",         "written",      "bandwidth",    "files",
                                         "ranks",        "slowest rank", "its I/O time", NULL};
    const struct phases *phases = &reporter->analysis->phases;
    struct table table = {.titles = titles, .sortable = true};
    struct interval *times = NULL;
    size_t shown = 0, computing = 0;
    uint64_t least = least_shown(phases, reporter->rows);
    for (size_t i = 0; i < phases->count && table_has_room(reporter, &table); i++) {
        const struct phase *phase = &phases->items[i];
        if (phase->io_ns < least)
            continue;
        ARRAY_APPEND(times, shown, phase->time);
        computing += phase_bytes(phase) && phase->io_ns < (uint64_t)interval_size(phase->time);
        table_add_file(&table, reporter->run, phase->largest);
        table_add_count(&table, i + 1);
        table_add_moment(&table, phase->time.first);
        table_add_time(&table, interval_size(phase->time));
        for (int direction = 0; direction < DIRECTIONS; direction++)
            table_add_size(&table, phase->bytes[direction]);
        table_add_rate(&table, rate_of(phase_bytes(phase), phase->io_ns));
        table_add_count(&table, phase->files);
        table_add_count(&table, phase->ranks);
        table_add_rank(&table, phase->slowest_rank);
        table_add_time(&table, phase->slowest_ns);
    }
    put_titled_table(reporter, "Phases", &table, (struct row_links){.times = times});
    if (computing)
        put_paragraph(reporter, TONE_PLAIN,
                      "%s mostly computing, so there the bandwidth is over the time in calls.",
                      counted(computing, "phase is", "phases are").text);
    if (shown < phases->count)
        put_paragraph(reporter, TONE_PLAIN, "Not shown: %s.",
                      counted(phases->count - shown, "shorter phase", "shorter phases").text);
    free(times);
}

static void add_site(struct table *table, const struct io_site *site, const struct traffic *app)
{
    table_add_name(table, site->location ? site->location : "(unknown)");
    table_add_count(table, (uint64_t)llround(site->amounts[BY_CALLS]));
    table_add_size(table, (uint64_t)llround(site->amounts[BY_BYTES]));
    table_add_time(table, (uint64_t)llround(site->amounts[BY_TIME]));
    table_add_share(table, site->amounts[BY_TIME] / ((double)traffic_time(app) + 1));
    table_add_words(table, !site->location ? "" : site->is_estimated ? "estimate" : "exact");
}

static bool is_prominent(const struct io_site *site, const struct traffic *app)
{
    return 20 * site->amounts[BY_CALLS] > (double)traffic_calls(app) ||
           20 * site->amounts[BY_BYTES] > (double)traffic_bytes(app) ||
           20 * site->amounts[BY_TIME] > (double)traffic_time(app);
}

void put_io_sites(struct reporter *reporter)
{
    static const char *const titles[] = {"line", "calls", "data", "time", "of I/O time", "", NULL};
    const struct io_sites *sites = &reporter->analysis->sites;
    const struct traffic *app = &reporter->analysis->classes[PATH_APP];
    struct table table = {.titles = titles, .sortable = true};
    for (size_t i = 0; i < sites->line_count; i++)
        if (llround(sites->lines[i].amounts[BY_CALLS]) &&
            (table_has_room(reporter, &table) || is_prominent(&sites->lines[i], app)))
            add_site(&table, &sites->lines[i], app);
    if (sites->line_count && is_prominent(&sites->unexplained, app))
        add_site(&table, &sites->unexplained, app);
    put_titled_table(reporter, "Lines that do the I/O", &table, (struct row_links){0});
}

void put_slowest_calls(struct reporter *reporter)
{
    static const char *const titles[] = {"path", "time",  "call", "data",
                                         "rank", "start", "line", NULL};
    const struct slow_calls *calls = &reporter->analysis->latencies.slowest;
    struct table table = {.titles = titles, .sortable = true};
    struct interval times[SLOWEST_CALLS];
    for (size_t i = 0; i < calls->count && i < (reporter->rows + 1) / 2; i++) {
        const struct slow_call *call = &calls->items[i];
        times[i] = (struct interval){call->start, call->start + call->duration};
        table_add_file(&table, reporter->run, call->file);
        table_add_time(&table, call->duration);
        table_add_words(&table, syscall_row(call->number)->name);
        table_add_size(&table, call->bytes);
        table_add_rank(&table, call->rank);
        table_add_moment(&table, call->start);
        table_add(
            &table, CELL_WORDS,
            display_sentence(text_of(call->site ? basename(site_own_location(call->site)) : "-")));
    }
    put_titled_table(reporter, "The slowest calls", &table, (struct row_links){.times = times});
}

static int most_time_first(const void *left, const void *right)
{
    const struct operation *a = *(const struct operation *const *)left;
    const struct operation *b = *(const struct operation *const *)right;
    return a->time_ns != b->time_ns ? COMPARE(b->time_ns, a->time_ns) : COMPARE(a, b);
}

void put_operations(struct reporter *reporter)
{
    static const char *const titles[] = {"call", "calls", "failed", "time", "mean", NULL};
    const struct operation *all = reporter->analysis->latencies.metadata, *used[SYSCALL_LIMIT];
    size_t count = 0;
    for (int number = 0; number < SYSCALL_LIMIT; number++)
        if (all[number].calls)
            used[count++] = &all[number];
    qsort(used, count, sizeof(const struct operation *), most_time_first);
    struct table table = {.titles = titles, .sortable = true};
    for (size_t i = 0; i < count && table_has_room(reporter, &table); i++) {
        table_add_words(&table, syscall_row(used[i] - all)->name);
        table_add_count(&table, used[i]->calls);
        table_add_count(&table, used[i]->failures);
        table_add_time(&table, used[i]->time_ns);
        table_add_time(&table, used[i]->time_ns / used[i]->calls);
    }
    put_titled_table(reporter, "Metadata by operation", &table, (struct row_links){0});
}
