#include <stdlib.h>

#include "common/base/memory.h"
#include "reports/analysis/rules.h"
#include "reports/text/amounts.h"

static bool is_worse(struct incidence a, struct incidence b)
{
    return a.time_ns != b.time_ns ? a.time_ns > b.time_ns : a.count > b.count;
}

/* Any rank may be among those that only looked it up, or that its list has no room for. */
static void add_users(struct rank_set *users, const struct file *file, enum symptom symptom)
{
    const struct rank_list *ranks = &file->ranks;
    if (symptom == SYMPTOM_LOOKUP || symptom == SYMPTOM_FAILED_OPEN ||
        symptom == SYMPTOM_FAILED_IO || !ranks->count || ranks->range_count == RANK_LIST_RANGES)
        rank_set_add_range(users, 0, UINT32_MAX - 1);
    for (unsigned i = 0; i < ranks->range_count; i++)
        rank_set_add_range(users, ranks->ranges[i].first, ranks->ranges[i].last);
}

static void find_ranks(const struct analysis *analysis, struct testimony *testimony,
                       const struct rank_set *users)
{
    struct incidence worst = {0};
    for (size_t i = 0; i < analysis->rank_count; i++) {
        struct incidence own = analysis->ranks[i].traffic.symptoms[testimony->symptom];
        if (rank_set_has(users, analysis->ranks[i].rank) && is_worse(own, worst)) {
            testimony->worst_rank = &analysis->ranks[i];
            worst = own;
        }
    }
    for (size_t i = 0; i < analysis->rank_count; i++) {
        struct incidence own = analysis->ranks[i].traffic.symptoms[testimony->symptom];
        if (own.count && (own.count >= worst.count / 10 || own.time_ns >= worst.time_ns / 10) &&
            rank_set_has(users, analysis->ranks[i].rank))
            rank_list_add(&testimony->ranks, analysis->ranks[i].rank);
    }
}

uint64_t elapsed_in_calls(const struct rank_traffic *rank, uint64_t sum_ns)
{
    uint64_t all = traffic_time(&rank->traffic);
    return all > rank->blocked_ns
               ? (uint64_t)((double)sum_ns * ((double)rank->blocked_ns / (double)all))
               : sum_ns;
}

/* A journal that is made again for each transaction is one file to its user. */
static void weigh_by_name(struct testimony *testimony, struct int_map *by_name,
                          const struct file *file)
{
    struct incidence own = file->traffic.symptoms[testimony->symptom];
    struct incidence *sum = int_map_enter(by_name, text_hash(file->path), sizeof *sum);
    sum->count += own.count;
    sum->time_ns += own.time_ns;
    if (testimony->worst && !is_worse(*sum, testimony->of_worst))
        return;
    testimony->worst = file;
    testimony->of_worst = *sum;
}

struct testimony testimony_take(const struct analysis *analysis, enum symptom symptom,
                                file_test *counts)
{
    struct testimony testimony = {symptom, .worst_rank = analysis->ranks};
    struct rank_set users = {0};
    struct int_map by_name = {0};
    for (size_t i = 0; i < analysis->met.count; i++) {
        const struct file *file = analysis->met.all[i];
        const struct traffic *traffic = &file->traffic;
        struct incidence own = traffic->symptoms[symptom];
        if (file->class != PATH_APP || !own.count || (counts && !counts(analysis, file)))
            continue;
        add_users(&users, file, symptom);
        interval_widen(&testimony.time, file->used);
        testimony.sum.count += own.count;
        testimony.sum.time_ns += own.time_ns;
        testimony.files += file->is_folded ? file->folded : 1;
        testimony.syncs += traffic->calls[SYNCING];
        testimony.requests += traffic_requests(traffic);
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            testimony.small_bytes += traffic->flows[direction].small_bytes;
            testimony.large_misaligned += traffic->flows[direction].large_misaligned;
        }
        weigh_by_name(&testimony, &by_name, file);
    }
    int_map_clear(&by_name, free);
    testimony.leaves_files_out =
        testimony.sum.count < analysis->classes[PATH_APP].symptoms[symptom].count;
    find_ranks(analysis, &testimony, &users);
    rank_set_release(&users);
    struct interval common = interval_common(testimony.time, analysis->symptom_times[symptom]);
    testimony.time = interval_size(common) > 0 ? common : analysis->symptom_times[symptom];
    return testimony;
}

static unsigned activities_of(enum symptom symptom)
{
    switch (symptom) {
    case SYMPTOM_LOOKUP:
    case SYMPTOM_FAILED_OPEN:
    case SYMPTOM_LOCK:
        return 1U << METADATA;
    case SYMPTOM_SYNC:
        return 1U << SYNCING;
    default:
        return TRANSFERS;
    }
}

void testify_plainly(const struct analysis *analysis, const struct testimony *testimony,
                     char *sentence, struct finding *finding)
{
    enum symptom symptom = testimony->symptom;
    uint64_t worst = testimony->worst_rank->traffic.symptoms[symptom].time_ns;
    uint64_t all = analysis->classes[PATH_APP].symptoms[symptom].time_ns;
    /* The files that the rule leaves out are taken to be spread as the others are. */
    double counted = all ? (double)testimony->sum.time_ns / (double)all : 0;
    uint64_t at_most = worst < testimony->sum.time_ns ? worst : testimony->sum.time_ns;
    finding->evidence = sentence;
    finding->cost_ns = elapsed_in_calls(
        testimony->worst_rank,
        testimony->ranks.count == 1 ? at_most : (uint64_t)((double)worst * counted));
    finding->time = testimony->time;
    finding->ranks = testimony->ranks;
    finding->file = testimony->worst;
    finding->site =
        io_site_of_file(&analysis->sites, finding->file, activities_of(symptom)).location;
}

void finding_name_file(const struct analysis *analysis, struct finding *finding, char *sentence,
                       const struct file *file, const char *amount, unsigned activities)
{
    char *name = file_display_name(analysis->run, file);
    finding->file = file;
    finding->site = io_site_of_file(&analysis->sites, file, activities).location;
    finding->evidence = format_string("%s Worst file, with %s: %s", sentence, amount, name);
    free(name);
    free(sentence);
}

void testify(const struct analysis *analysis, const struct testimony *testimony, char *sentence,
             struct finding *finding)
{
    struct incidence own = testimony->of_worst;
    testify_plainly(analysis, testimony, NULL, finding);
    finding_name_file(
        analysis, finding, sentence, testimony->worst,
        (testimony->symptom == SYMPTOM_LOCK ? lasting(own.time_ns) : grouped(own.count)).text,
        activities_of(testimony->symptom));
}
