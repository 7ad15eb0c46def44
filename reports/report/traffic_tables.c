/* The sections that sum traffic: for the job, and by file, rank and mount. */
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/quote.h"
#include "reports/report/reporter.h"

enum {
    /* Keeps a page under 5 MB however long the names are, and if HTML needs 5 bytes for each. */
    TABLE_TEXT_MAX = 350000,
};

#define TRAFFIC_TITLES "reads", "read", "writes", "written"
#define TIME_TITLES "read time", "write time", "metadata time", "sync time"

static void add_traffic(struct table *table, const struct traffic *traffic)
{
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        table_add_count(table, traffic->calls[direction]);
        table_add_size(table, traffic->flows[direction].bytes);
    }
}

static void add_times(struct table *table, const struct traffic *traffic)
{
    for (int activity = 0; activity < ACTIVITIES; activity++)
        table_add_time(table, traffic->time_ns[activity]);
}

static uint64_t bandwidth_of(const struct traffic *traffic)
{
    struct flow both = {.bytes = traffic_bytes(traffic), .time = traffic->flows[READING].time};
    interval_widen(&both.time, traffic->flows[WRITING].time);
    return flow_bandwidth(&both);
}

static void add_figures(struct table *table, const struct traffic *traffic)
{
    add_traffic(table, traffic);
    table_add_rate(table, bandwidth_of(traffic));
    add_times(table, traffic);
}

#define FIGURE_TITLES TRAFFIC_TITLES, "bandwidth", TIME_TITLES

static bool has_room(const struct reporter *reporter, const struct table *table)
{
    return table_rows(table) < reporter->rows &&
           (reporter->rows_were_asked_for || table->text_size < TABLE_TEXT_MAX);
}

void put_totals(struct reporter *reporter)
{
    const struct traffic *app = &reporter->analysis->classes[PATH_APP];
    if (!traffic_calls(app))
        return;
    static const char *const titles[] = {"", "calls", "data", "bandwidth", "time, all ranks", NULL};
    struct table table = {.titles = titles};
    for (int activity = 0; activity < ACTIVITIES; activity++) {
        table_add_words(&table, activity_names[activity]);
        table_add_count(&table, app->calls[activity]);
        if (activity < DIRECTIONS)
            table_add_size(&table, app->flows[activity].bytes);
        else
            table_add_blank(&table);
        table_add_rate(&table, activity < DIRECTIONS ? flow_bandwidth(&app->flows[activity]) : 0);
        table_add_time(&table, app->time_ns[activity]);
    }
    reporter->markup->heading(reporter, "The app's I/O");
    put_table(reporter, &table);
}

void put_files(struct reporter *reporter)
{
    const struct analysis *analysis = reporter->analysis;
    size_t count = analysis->listed[PATH_APP], shown = 0;
    if (!count)
        return;
    static const char *const titles[] = {"path", "pattern", "ranks", FIGURE_TITLES, NULL};
    struct table table = {.titles = titles, .sortable = true};
    for (; shown < count && has_room(reporter, &table); shown++) {
        const struct file *file = analysis->files[shown];
        table_add(&table, CELL_NAME, file_display_name(reporter->analysis->run, file));
        table_add_words(&table, pattern_phrase(file).text);
        table_add_count(&table, file->ranks.count);
        add_figures(&table, &file->traffic);
    }
    reporter->markup->heading(reporter, "Files");
    put_table(reporter, &table);

    uint64_t other_bytes = 0;
    for (size_t i = shown; i < count; i++)
        other_bytes += traffic_bytes(&analysis->files[i]->traffic);
    if (shown < count)
        put_paragraph(reporter, TONE_PLAIN,
                      "Not shown: %s with less data, %s in all. Use --top N, or --format json.",
                      counted(count - shown, "file", "files").text, sized(other_bytes).text);
}

static int slower_first(const void *left, const void *right)
{
    const struct rank_traffic *a = left, *b = right;
    int order = COMPARE(traffic_time(&b->traffic), traffic_time(&a->traffic));
    return order ? order : COMPARE(a->rank, b->rank);
}

void put_ranks_table(struct reporter *reporter)
{
    const struct analysis *analysis = reporter->analysis;
    size_t count = analysis->rank_count, shown = 0;
    if (!traffic_calls(&analysis->classes[PATH_APP]))
        return;
    struct rank_traffic *ranks = copy_bytes(analysis->ranks, count * sizeof *ranks);
    if (count > reporter->rows)
        qsort(ranks, count, sizeof *ranks, slower_first);
    static const char *const titles[] = {"rank", "host", FIGURE_TITLES, NULL};
    struct table table = {.titles = titles, .sortable = true};
    for (; shown < count && shown < reporter->rows; shown++) {
        struct phrase rank;
        snprintf(rank.text, sizeof rank.text, "%s", rank_name(ranks[shown].rank).text);
        table_add_number(&table, ranks[shown].rank, rank);
        table_add(&table, CELL_WORDS, display_name(text_of(ranks[shown].host->name)));
        add_figures(&table, &ranks[shown].traffic);
    }
    reporter->markup->heading(reporter, "Ranks");
    put_table(reporter, &table);
    if (shown < count)
        put_paragraph(reporter, TONE_PLAIN,
                      "Not shown: %s with less time in I/O. The median rank spends %s.",
                      counted(count - shown, "rank", "ranks").text,
                      lasting(traffic_time(&ranks[count / 2].traffic)).text);
    free(ranks);
}

void put_mounts(struct reporter *reporter)
{
    const struct analysis *analysis = reporter->analysis;
    static const char *const titles[] = {"mount", "type", "files", FIGURE_TITLES, NULL};
    struct table table = {.titles = titles, .sortable = true};
    for (size_t i = 0; i < analysis->mount_count; i++) {
        const struct mount_traffic *used = &analysis->mounts[i];
        table_add(&table, CELL_NAME,
                  display_name(text_of(used->mount ? used->mount->point : "(unknown)")));
        table_add(&table, CELL_WORDS, display_name(text_of(used->mount ? used->mount->type : "-")));
        table_add_count(&table, used->files);
        add_figures(&table, &used->traffic);
    }
    if (!analysis->mount_count)
        return;
    reporter->markup->heading(reporter, "Mounts");
    put_table(reporter, &table);
}

void put_set_apart(struct reporter *reporter)
{
    static const char *const descriptions[PATH_CLASSES] = {
        [PATH_SYSTEM] = "libraries, devices, /proc, /sys",
        [PATH_MPI] = "MPI's own files",
        [PATH_OTHER] = "pipes, sockets, semaphores",
    };
    static const char *const titles[] = {"", TRAFFIC_TITLES, "other calls", "time", NULL};
    struct table table = {.titles = titles};
    for (int class = PATH_APP + 1; class < PATH_CLASSES; class ++) {
        const struct traffic *traffic = &reporter->analysis->classes[class];
        if (!traffic_calls(traffic))
            continue;
        table_add_words(&table, descriptions[class]);
        add_traffic(&table, traffic);
        table_add_count(&table, traffic_calls(traffic) - traffic_requests(traffic));
        table_add_time(&table, traffic_time(traffic));
    }
    if (!table.cell_count)
        return;
    reporter->markup->heading(reporter, "Set apart from the figures above");
    put_table(reporter, &table);
}
