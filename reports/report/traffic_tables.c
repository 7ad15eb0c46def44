/* The sections that sum traffic: for the job, and by file, rank and mount. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/quote.h"
#include "reports/report/reporter.h"

enum {
    FEW_ROWS = 10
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

static void add_figures(struct table *table, const struct traffic *traffic)
{
    add_traffic(table, traffic);
    table_add_rate(table, rate_of(traffic_bytes(traffic), traffic->flows[READING].busy_ns +
                                                              traffic->flows[WRITING].busy_ns));
    add_times(table, traffic);
}

static void add_sums(struct table *table, const struct traffic *traffic)
{
    add_traffic(table, traffic);
    table_add_count(table, traffic->calls[METADATA]);
    add_times(table, traffic);
}

#define FIGURE_TITLES TRAFFIC_TITLES, "bandwidth", TIME_TITLES
#define SUM_TITLES TRAFFIC_TITLES, "metadata", TIME_TITLES

static void add_percentiles(struct table *table, const struct histogram *histogram)
{
    static const int percents[] = {50, 90, 99, 100};
    for (size_t i = 0; i < COUNT_OF(percents); i++) {
        if (histogram->count)
            table_add_time(table, histogram_percentile(histogram, percents[i]));
        else
            table_add_blank(table);
    }
}

void put_totals(struct reporter *reporter)
{
    const struct traffic *app = &reporter->analysis->classes[PATH_APP];
    if (!traffic_calls(app))
        return;
    static const char *const titles[] = {"",       "calls", "data", "bandwidth", "time, all ranks",
                                         "median", "90%",   "99%",  "longest",   NULL};
    struct table table = {.titles = titles};
    for (int activity = 0; activity < ACTIVITIES; activity++) {
        const struct flow *flow = activity < DIRECTIONS ? &app->flows[activity] : NULL;
        table_add_words(&table, activity_names[activity]);
        table_add_count(&table, app->calls[activity]);
        if (flow)
            table_add_size(&table, flow->bytes);
        else
            table_add_blank(&table);
        table_add_rate(&table, flow ? rate_of(flow->bytes, flow->busy_ns) : 0);
        table_add_time(&table, app->time_ns[activity]);
        add_percentiles(&table, &reporter->analysis->latencies.by_activity[activity]);
    }
    put_titled_table(reporter, "The app's I/O", &table, (struct row_links){0});
}

/* Returns how many it shows. */
static size_t put_file_table(struct reporter *reporter, struct file *const *files, size_t count)
{
    static const char *const titles[] = {"path", "pattern", "ranks", FIGURE_TITLES, NULL};
    struct table table = {.titles = titles, .sortable = true};
    size_t shown = 0;
    for (; shown < count && table_has_room(reporter, &table); shown++) {
        table_add_file(&table, reporter->run, files[shown]);
        table_add_words(&table, pattern_phrase(files[shown]).text);
        table_add_count(&table, files[shown]->ranks.count);
        add_figures(&table, &files[shown]->traffic);
    }
    put_titled_table(reporter, NULL, &table,
                     (struct row_links){.files = (const struct file *const *)files});
    return shown;
}

static int slower_file_first(const void *left, const void *right)
{
    const struct file *a = *(struct file *const *)left, *b = *(struct file *const *)right;
    int order = COMPARE(traffic_time(&b->traffic), traffic_time(&a->traffic));
    return order ? order : COMPARE(a->index, b->index);
}

void put_files(struct reporter *reporter)
{
    const struct analysis *analysis = reporter->analysis;
    size_t count = analysis->listed[PATH_APP];
    if (!count)
        return;
    reporter->markup->heading(reporter, "Files");
    if (reporter->markup->file_search)
        reporter->markup->file_search(reporter);
    size_t shown = put_file_table(reporter, analysis->files, count);
    if (shown == count)
        return;
    uint64_t other_bytes = 0, others = 0;
    for (size_t i = shown; i < count; i++) {
        other_bytes += traffic_bytes(&analysis->files[i]->traffic);
        others += file_count_of(analysis->files[i]);
    }
    put_paragraph(reporter, TONE_PLAIN,
                  "Not shown: %s with less data, %s in all. Use --top N, or --format json.",
                  counted(others, "file", "files").text, sized(other_bytes).text);
    struct file **by_time = copy_bytes(analysis->files, count * sizeof(struct file *));
    qsort(by_time, count, sizeof(struct file *), slower_file_first);
    reporter->markup->heading(reporter, "The slowest files");
    put_file_table(reporter, by_time,
                   count < FEW_ROWS || reporter->rows_were_asked_for ? count : FEW_ROWS);
    free(by_time);
}

static void put_group_table(struct reporter *reporter, const char *title, const char *name,
                            const char *members, const struct groups *groups)
{
    const char *const titles[] = {name, members, SUM_TITLES, NULL};
    struct table table = {.titles = titles, .sortable = true};
    size_t shown = 0;
    for (; shown < groups->count && table_has_room(reporter, &table); shown++) {
        const struct group *group = groups->sorted[shown];
        table_add(&table, CELL_NAME,
                  display_name(group->name.size ? group->name : text_of("(unknown)")));
        table_add_count(&table, group->members);
        add_sums(&table, &group->traffic);
    }
    put_titled_table(reporter, title, &table, (struct row_links){0});
    if (shown < groups->count)
        put_paragraph(reporter, TONE_PLAIN, "Not shown: %s with less time.",
                      grouped(groups->count - shown).text);
}

void put_groups(struct reporter *reporter)
{
    const struct analysis *analysis = reporter->analysis;
    put_group_table(reporter, "Files of one name pattern", "pattern", "files", &analysis->patterns);
    /* Runtimes look at a few directories, such as /tmp, and do nothing there. */
    struct groups directories = analysis->directories;
    while (directories.count && !directories.sorted[directories.count - 1]->members &&
           traffic_calls(&directories.sorted[directories.count - 1]->traffic) <
               FEW_ROWS * analysis->rank_count)
        directories.count--;
    if (directories.count > 1)
        put_group_table(reporter, "Directories", "directory", "files", &directories);
}

void put_processes(struct reporter *reporter)
{
    const struct process_list *list = &reporter->analysis->processes;
    if (list->programs.count > 1)
        put_group_table(reporter, "Programs", "program", "processes", &list->programs);
    bool tells_more = false;
    struct int_map ranks = {0};
    for (size_t i = 0; i < list->count && !tells_more; i++) {
        tells_more = int_map_get(&ranks, list->slowest[i].rank);
        int_map_put(&ranks, list->slowest[i].rank, &ranks);
    }
    int_map_clear(&ranks, NULL);
    static const char *const titles[] = {"program", "rank", "pid", SUM_TITLES, NULL};
    struct table table = {.titles = titles, .sortable = true};
    for (size_t i = 0; tells_more && i < list->count && table_has_room(reporter, &table); i++) {
        struct phrase pid;
        snprintf(pid.text, sizeof pid.text, "%" PRId64, list->slowest[i].pid);
        table_add_name(&table, list->slowest[i].program);
        table_add_rank(&table, list->slowest[i].rank);
        table_add_number(&table, list->slowest[i].pid, pid);
        add_sums(&table, &list->slowest[i].traffic);
    }
    put_titled_table(reporter, "The processes with the most time in I/O", &table,
                     (struct row_links){0});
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
        table_add_rank(&table, ranks[shown].rank);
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
    static const char *const titles[] = {"mount", "type", "files", SUM_TITLES, NULL};
    struct table table = {.titles = titles, .sortable = true};
    for (size_t i = 0; i < analysis->mount_count; i++) {
        const struct mount_traffic *used = &analysis->mounts[i];
        table_add(&table, CELL_NAME,
                  display_name(text_of(used->mount ? used->mount->point : "(unknown)")));
        table_add(&table, CELL_WORDS, display_name(text_of(used->mount ? used->mount->type : "-")));
        table_add_count(&table, used->files);
        add_sums(&table, &used->traffic);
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
