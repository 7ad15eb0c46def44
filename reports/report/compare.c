/* Two runs side by side, for people. */
#include <math.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/quote.h"
#include "reports/report/reporter.h"

static const char *const side_names[SIDES] = {"before", "after"};

static void add_change(struct table *table, double before, double after)
{
    struct phrase phrase = {"-"};
    if (before > 0 && after > 0) {
        /* At least two digits that are not leading zeros. */
        int decimals = (int)fmax(2, 1 - floor(log10(after / before)));
        snprintf(phrase.text, sizeof phrase.text, "%.*fx", decimals, after / before);
    }
    table_add_number(table, before > 0 ? (uint64_t)fmin(1000 * after / before, 0x1p62) : 0, phrase);
}

static void add_row(struct table *table, const char *label, uint64_t before, uint64_t after,
                    void (*add)(struct table *table, uint64_t amount))
{
    if (!before && !after)
        return;
    table_add_words(table, label);
    add(table, before);
    add(table, after);
    add_change(table, (double)before, (double)after);
}

static uint64_t io_time(const struct analysis *analysis)
{
    return (uint64_t)(analysis_io_share(analysis) * (double)interval_size(analysis->traced));
}

static void add_millionths(struct table *table, uint64_t amount)
{
    table_add_share(table, (double)amount / 1e6);
}

static uint64_t touched_bytes(const struct analysis *analysis)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < analysis->listed[PATH_APP]; i++)
        sum += analysis->files[i]->mapping.touched;
    return sum;
}

static uint64_t mean_latency(const struct queueing *queueing)
{
    return queueing->completed ? queueing->latency_ns / queueing->completed : 0;
}

static void put_overall(struct reporter *reporter)
{
    static const char *const titles[] = {"", "before", "after", "ratio", NULL};
    static const char *const labels[ACTIVITIES][4] = {
        {"reads", "read time, all ranks", "read", "read bandwidth"},
        {"writes", "write time, all ranks", "written", "write bandwidth"},
        {"metadata calls", "metadata time, all ranks"},
        {"syncs", "sync time, all ranks"}};
    const struct analysis *a = reporter->comparison->analyses[BEFORE],
                          *b = reporter->comparison->analyses[AFTER];
    struct table table = {.titles = titles};
    add_row(&table, "run time", interval_size(a->traced), interval_size(b->traced), table_add_time);
    add_row(&table, "I/O time, mean rank", io_time(a), io_time(b), table_add_time);
    add_row(&table, "I/O's share", (uint64_t)(1e6 * analysis_io_share(a)),
            (uint64_t)(1e6 * analysis_io_share(b)), add_millionths);
    add_row(&table, "ranks", a->rank_count, b->rank_count, table_add_count);
    add_row(&table, "files", a->counted[PATH_APP], b->counted[PATH_APP], table_add_count);
    const struct traffic *before = &a->classes[PATH_APP], *after = &b->classes[PATH_APP];
    for (int activity = 0; activity < ACTIVITIES; activity++) {
        const char *const *label = labels[activity];
        add_row(&table, label[0], before->calls[activity], after->calls[activity], table_add_count);
        add_row(&table, label[1], before->time_ns[activity], after->time_ns[activity],
                table_add_time);
        if (activity >= DIRECTIONS)
            continue;
        const struct flow *old = &before->flows[activity], *new = &after->flows[activity];
        add_row(&table, label[2], old->bytes, new->bytes, table_add_size);
        add_row(&table, label[3], rate_of(old->bytes, old->busy_ns),
                rate_of(new->bytes, new->busy_ns), table_add_rate);
    }
    add_row(&table, "touched in mappings (estimate)", touched_bytes(a), touched_bytes(b),
            table_add_size);
    add_row(&table, "mean latency of requests", mean_latency(&a->queueing),
            mean_latency(&b->queueing), table_add_time);
    add_row(&table, "greatest queue depth", a->queueing.greatest_depth, b->queueing.greatest_depth,
            table_add_count);
    put_titled_table(reporter, "Time and traffic", &table, (struct row_links){0});
}

static void put_runs(struct reporter *reporter)
{
    const struct analysis *const *analyses = reporter->comparison->analyses;
    for (int side = 0; side < SIDES; side++)
        if (analyses[side]->completeness.missing.count)
            put_paragraph(reporter, TONE_ALARM, "The run %s is %s, so its figures are too low.",
                          side_names[side],
                          analyses[side]->is_running ? "still running" : "incomplete");
    put_paragraph(reporter, TONE_LEAD, "I/O took %s of %s before, and %s of %s after.",
                  lasting(io_time(analyses[BEFORE])).text,
                  lasting(interval_size(analyses[BEFORE]->traced)).text,
                  lasting(io_time(analyses[AFTER])).text,
                  lasting(interval_size(analyses[AFTER]->traced)).text);
    struct table facts = {0};
    for (int side = 0; side < SIDES; side++)
        table_add_fact(&facts, side_names[side],
                       display_name(text_of(run_path(analyses[side]->run))));
    put_table(reporter, &facts);
}

static void put_findings_of(struct reporter *reporter, const char *title, int side,
                            bool is_only_there)
{
    const struct comparison *comparison = reporter->comparison;
    const struct findings *findings = &comparison->findings[side];
    size_t shown = 0;
    for (size_t i = 0; i < findings->count; i++) {
        if (finding_is_only_on(comparison, side, &findings->items[i]) != is_only_there)
            continue;
        if (!shown++)
            reporter->markup->heading(reporter, title);
        struct finding finding = findings->items[i];
        finding.advice = side == AFTER ? finding.advice : NULL;
        put_finding(reporter, comparison->analyses[side], &finding);
        for (size_t k = 0; !is_only_there && k < comparison->findings[BEFORE].count; k++)
            if (comparison->findings[BEFORE].items[k].kind == finding.kind)
                put_paragraph(reporter, TONE_PLAIN, "Before, it cost %s.",
                              lasting(comparison->findings[BEFORE].items[k].cost_ns).text);
    }
}

#define BOTH(title) title " before", title " after"

static void put_both_phases(struct reporter *reporter)
{
    static const char *const titles[] = {"phase", BOTH("data"), BOTH("length"), BOTH("bandwidth"),
                                         NULL};
    const struct analysis *const *analyses = reporter->comparison->analyses;
    size_t count = analyses[BEFORE]->phases.count, shown = 0;
    count = analyses[AFTER]->phases.count > count ? analyses[AFTER]->phases.count : count;
    struct table table = {.titles = titles, .sortable = true};
    for (; shown < count && table_has_room(reporter, &table); shown++) {
        table_add_count(&table, shown + 1);
        for (int column = 0; column < 3 * SIDES; column++) {
            const struct phases *phases = &analyses[column % SIDES]->phases;
            const struct phase *phase = shown < phases->count ? &phases->items[shown] : NULL;
            if (!phase)
                table_add_blank(&table);
            else if (column / SIDES == 0)
                table_add_size(&table, phase_bytes(phase));
            else if (column / SIDES == 1)
                table_add_time(&table, interval_size(phase->time));
            else
                table_add_rate(&table, rate_of(phase_bytes(phase), phase->io_ns));
        }
    }
    put_titled_table(reporter, "Phases, each run's in its own order", &table,
                     (struct row_links){0});
    if (shown < count)
        put_paragraph(reporter, TONE_PLAIN, "Not shown: %s.",
                      counted(count - shown, "later one", "later ones").text);
}

/* Calls, bytes and time, for each side; a side that lacks it has no calls. */
static void add_amounts(struct table *table, double amounts[SIDES][MEASURES])
{
    static void (*const adders[MEASURES])(struct table *, uint64_t) = {
        table_add_count, table_add_size, table_add_time};
    for (int measure = 0; measure < MEASURES; measure++) {
        for (int side = 0; side < SIDES; side++) {
            if (amounts[side][BY_CALLS] > 0)
                adders[measure](table, (uint64_t)llround(amounts[side][measure]));
            else
                table_add_blank(table);
        }
    }
    add_change(table, amounts[BEFORE][BY_TIME], amounts[AFTER][BY_TIME]);
}

#define AMOUNT_TITLES BOTH("calls"), BOTH("data"), BOTH("time"), "ratio"

static void put_both_files(struct reporter *reporter)
{
    static const char *const titles[] = {"name", BOTH("files"), AMOUNT_TITLES, NULL};
    const struct string_map *files = &reporter->comparison->files;
    struct table table = {.titles = titles, .sortable = true};
    for (size_t i = 0; i < files->count && table_has_room(reporter, &table); i++) {
        const struct matched_files *match = files->entries[i]->value;
        double amounts[SIDES][MEASURES];
        table_add(&table, CELL_NAME, display_name(match->name));
        for (int side = 0; side < SIDES; side++) {
            table_add_count(&table, match->files[side]);
            amounts[side][BY_CALLS] = (double)traffic_calls(&match->traffic[side]);
            amounts[side][BY_BYTES] = (double)traffic_bytes(&match->traffic[side]);
            amounts[side][BY_TIME] = (double)traffic_time(&match->traffic[side]);
        }
        add_amounts(&table, amounts);
    }
    put_titled_table(reporter, "Files, matched by name", &table, (struct row_links){0});
}

static void put_both_lines(struct reporter *reporter)
{
    static const char *const titles[] = {"line", AMOUNT_TITLES, "", NULL};
    const struct string_map *lines = &reporter->comparison->lines;
    struct table table = {.titles = titles, .sortable = true};
    for (size_t i = 0; i < lines->count && table_has_room(reporter, &table); i++) {
        const struct matched_line *match = lines->entries[i]->value;
        double amounts[SIDES][MEASURES];
        for (int side = 0; side < SIDES; side++)
            memcpy(amounts[side], match->sites[side].amounts, sizeof amounts[side]);
        table_add_name(&table, match->name.data);
        add_amounts(&table, amounts);
        table_add_words(&table,
                        match->sites[BEFORE].is_estimated || match->sites[AFTER].is_estimated
                            ? "estimate"
                            : "exact");
    }
    put_titled_table(reporter, "Lines that do the I/O", &table, (struct row_links){0});
}

void put_comparison(struct reporter *reporter)
{
    put_runs(reporter);
    put_overall(reporter);
    put_findings_of(reporter, "Findings that are gone", BEFORE, true);
    put_findings_of(reporter, "New findings", AFTER, true);
    put_findings_of(reporter, "Findings that remain", AFTER, false);
    put_both_phases(reporter);
    put_both_files(reporter);
    put_both_lines(reporter);
}
