/* Findings that compare ranks, or hosts, with one another. */
#include <math.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/quote.h"
#include "reports/analysis/rules.h"
#include "reports/text/amounts.h"

#define MUCH_OF_THE_RUN 0.33
#define LONG_DELAY_IN_PHASE_NS (SECOND_NS / 2)

enum {
    TIMES_THE_MEDIAN = 3,
    MUCH_MORE_DATA = 16 << 20,
    SKEW_LIMIT_MS = 100,
};

/* A rank, or a host with the sum of its ranks. Only those that moved data are compared. */
struct contestant {
    double score;
    size_t index;
};

static int by_score(const void *left, const void *right)
{
    const struct contestant *a = left, *b = right;
    return a->score != b->score ? COMPARE(a->score, b->score) : COMPARE(b->index, a->index);
}

struct standings {
    bool has_outlier;
    struct contestant worst, median;
};

/* Takes over the array. */
static struct standings rank_by_score(struct contestant *all, size_t count)
{
    struct standings standings = {0};
    if (count > 1) {
        qsort(all, count, sizeof *all, by_score);
        standings.worst = all[count - 1];
        standings.median = all[(count - 1) / 2];
        standings.has_outlier = standings.worst.score > TIMES_THE_MEDIAN * standings.median.score;
    }
    free(all);
    return standings;
}

static bool is_long_delay(const struct analysis *analysis, double ns)
{
    return ns >= SECOND_NS && ns >= (double)interval_size(analysis->traced) / 10;
}

static struct standings compare_ranks(const struct analysis *analysis,
                                      uint64_t (*measure)(const struct traffic *traffic))
{
    struct contestant *all = NULL;
    size_t count = 0;
    for (size_t i = 0; analysis->ranks && i < analysis->rank_count; i++) {
        const struct traffic *traffic = &analysis->ranks[i].traffic;
        if (traffic_bytes(traffic))
            ARRAY_APPEND(all, count, (struct contestant){(double)measure(traffic), i});
    }
    return rank_by_score(all, count);
}

/* Waiting for a lock is another rank's doing, and has a finding of its own. */
static uint64_t working_time(const struct traffic *traffic)
{
    return traffic_time(traffic) - traffic->symptoms[SYMPTOM_LOCK].time_ns;
}

/* In collective I/O a few ranks work for all, by design. */
static bool is_mostly_collective(const struct analysis *analysis)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < analysis->listed[PATH_APP]; i++)
        if (file_is_collective(analysis, analysis->files[i]))
            bytes += traffic_bytes(&analysis->files[i]->traffic);
    return bytes > traffic_bytes(&analysis->classes[PATH_APP]) / 2;
}

/* Or NULL. */
static const struct rank_traffic *lone_worker(const struct analysis *analysis)
{
    const struct traffic *app = &analysis->classes[PATH_APP];
    for (size_t i = 0; analysis->rank_count > 1 && i < analysis->rank_count; i++) {
        const struct traffic *own = &analysis->ranks[i].traffic;
        if (traffic_bytes(own) >= MUCH_MORE_DATA &&
            traffic_bytes(own) >= traffic_bytes(app) - traffic_bytes(app) / 20)
            return is_mostly_collective(analysis) ? NULL : &analysis->ranks[i];
    }
    return NULL;
}

static void name_phase_file(const struct analysis *analysis, const struct file *file,
                            struct finding *finding)
{
    finding->file = file;
    if (file)
        finding->site = io_site_of_file(&analysis->sites, file, TRANSFERS | 1U << SYNCING).location;
}

/* The other ranks may do as much on files that were not selected. */
static bool sees_part_of_ranks_work(const struct analysis *analysis)
{
    return analysis->scope->selection.path || run_job(analysis->run)->path_filter;
}

void find_serial_io(const struct analysis *analysis, struct finding *finding)
{
    const struct rank_traffic *rank = lone_worker(analysis);
    if (!rank || sees_part_of_ranks_work(analysis))
        return;
    finding->evidence = format_string(
        "Rank %s moves %s of the %s, in %s. The other %s may be waiting for it meanwhile.",
        rank_name(rank->rank).text, sized(traffic_bytes(&rank->traffic)).text,
        sized(traffic_bytes(&analysis->classes[PATH_APP])).text, lasting(rank->blocked_ns).text,
        counted(analysis->rank_count - 1, "rank", "ranks").text);
    finding->cost_ns = rank->blocked_ns;
    finding->time = traffic_span(&rank->traffic);
    rank_list_add(&finding->ranks, rank->rank);
    name_phase_file(analysis, analysis->files[0], finding);
}

static uint64_t delay_in(const struct phase *phase)
{
    return phase->ranks > 1 ? phase->slowest_ns - phase->median_ns : 0;
}

/* The one with the longest delay, of that rank unless it is NULL; or NULL. */
static const struct phase *worst_phase(const struct analysis *analysis,
                                       const struct rank_traffic *rank)
{
    const struct phase *worst = NULL;
    for (size_t i = 0; i < analysis->phases.count; i++) {
        const struct phase *phase = &analysis->phases.items[i];
        if ((!rank || phase->slowest_rank == rank->rank) &&
            (!worst || delay_in(phase) > delay_in(worst)))
            worst = phase;
    }
    return worst;
}

static const struct rank_traffic *rank_of(const struct analysis *analysis, uint32_t id)
{
    const struct rank_traffic *rank = analysis->ranks;
    while (rank->rank != id)
        rank++;
    return rank;
}

static void find_straggler_of_phase(const struct analysis *analysis, struct finding *finding)
{
    const struct phase *phase = worst_phase(analysis, NULL);
    if (!phase || phase->slowest_ns <= TIMES_THE_MEDIAN * phase->median_ns ||
        delay_in(phase) < LONG_DELAY_IN_PHASE_NS ||
        delay_in(phase) < (uint64_t)interval_size(analysis->traced) / 50)
        return;
    const struct rank_traffic *rank = rank_of(analysis, phase->slowest_rank);
    if (rank->traffic.symptoms[SYMPTOM_LOCK].time_ns > delay_in(phase) / 2)
        return;
    char *host = display_name(text_of(rank->host->name));
    finding->evidence = format_string(
        "In phase %zu, rank %s, on %s, spends %s on %s. The median rank spends %s on %s.",
        (size_t)(phase - analysis->phases.items) + 1, rank_name(rank->rank).text, host,
        lasting(phase->slowest_ns).text, sized(phase->slowest_bytes).text,
        lasting(phase->median_ns).text, sized(phase->median_bytes).text);
    free(host);
    finding->cost_ns = delay_in(phase);
    finding->time = phase->time;
    rank_list_add(&finding->ranks, rank->rank);
    name_phase_file(analysis, phase->slowest_file, finding);
}

static void describe_straggler(const struct analysis *analysis, struct standings standings,
                               struct finding *finding)
{
    const struct rank_traffic *worst = &analysis->ranks[standings.worst.index];
    const struct traffic *median = &analysis->ranks[standings.median.index].traffic;
    uint64_t time_ns = working_time(&worst->traffic);
    uint64_t delay = time_ns > working_time(median) ? time_ns - working_time(median) : 0;
    const struct phase *phase = worst_phase(analysis, worst);
    /* One phase that has most of the delay says more than the whole run. */
    if (phase && analysis->phases.count > 1 && phase == worst_phase(analysis, NULL) &&
        delay_in(phase) > delay / 2)
        find_straggler_of_phase(analysis, finding);
    if (finding->evidence)
        return;
    char *host = display_name(text_of(worst->host->name));
    finding->evidence =
        format_string("Rank %s, on %s, spends %s on %s. The median rank spends %s on %s.",
                      rank_name(worst->rank).text, host, lasting(time_ns).text,
                      sized(traffic_bytes(&worst->traffic)).text,
                      lasting(working_time(median)).text, sized(traffic_bytes(median)).text);
    free(host);
    finding->cost_ns = elapsed_in_calls(worst, delay);
    finding->time = traffic_span(&worst->traffic);
    rank_list_add(&finding->ranks, worst->rank);
    name_phase_file(analysis, phase ? phase->slowest_file : NULL, finding);
}

static bool is_one_long_wait(const struct analysis *analysis, const struct finding *straggler)
{
    struct finding wait = {0};
    find_slow_call(analysis, &wait);
    free(wait.evidence);
    return wait.ranks.count && wait.ranks.next == straggler->ranks.next &&
           wait.cost_ns > straggler->cost_ns / 2;
}

void find_straggler(const struct analysis *analysis, struct finding *finding)
{
    if (lone_worker(analysis) || is_mostly_collective(analysis) ||
        sees_part_of_ranks_work(analysis))
        return;
    struct standings by_time = compare_ranks(analysis, working_time);
    struct standings by_data = compare_ranks(analysis, traffic_bytes);
    if (by_time.has_outlier && is_long_delay(analysis, by_time.worst.score - by_time.median.score))
        describe_straggler(analysis, by_time, finding);
    else if (by_data.has_outlier && by_data.worst.score - by_data.median.score >= MUCH_MORE_DATA)
        describe_straggler(analysis, by_data, finding);
    else
        find_straggler_of_phase(analysis, finding);
    if (finding->evidence && is_one_long_wait(analysis, finding)) {
        free(finding->evidence);
        finding->evidence = NULL;
    }
}

static double mpi_share(const struct mpi_time *rank)
{
    return (double)rank->communication_ns / fmax((double)rank->traced_ns, 1);
}

void find_mpi_waits(const struct analysis *analysis, struct finding *finding)
{
    const struct library_use *use = &analysis->libraries;
    const struct mpi_time *most = use->ranks, *least = use->ranks;
    for (size_t i = 0; i < use->rank_count; i++) {
        most = mpi_share(&use->ranks[i]) > mpi_share(most) ? &use->ranks[i] : most;
        least = mpi_share(&use->ranks[i]) < mpi_share(least) ? &use->ranks[i] : least;
    }
    if (use->rank_count < 2 || mpi_share(most) < MUCH_OF_THE_RUN ||
        most->communication_ns < SECOND_NS)
        return;
    finding->evidence =
        format_string("Rank %s spends %s, %.0f%% of its time, in MPI, start-up and MPI-IO aside. "
                      "Rank %s spends the least there, %.0f%%.",
                      rank_name(most->rank).text, lasting(most->communication_ns).text,
                      100 * mpi_share(most), rank_name(least->rank).text, 100 * mpi_share(least));
    finding->cost_ns = most->communication_ns;
    for (size_t i = 0; i < use->rank_count; i++)
        if (mpi_share(&use->ranks[i]) >= MUCH_OF_THE_RUN)
            rank_list_add(&finding->ranks, use->ranks[i].rank);
}

struct host_load {
    double ranks, bytes, time_ns;
};

static struct phrase rank_bandwidth(const struct host_load *load)
{
    return sized((uint64_t)fmin(load->bytes * 1e9 / fmax(load->time_ns, 1), 0x1p62));
}

void find_slow_host(const struct analysis *analysis, struct finding *finding)
{
    const struct run *run = analysis->run;
    struct host_load *loads = allocate(run_size(run).hosts * sizeof *loads);
    for (size_t i = 0; i < analysis->rank_count; i++) {
        const struct rank_traffic *rank = &analysis->ranks[i];
        struct host_load *load = &loads[rank->host->index];
        load->ranks += traffic_bytes(&rank->traffic) > 0;
        load->bytes += (double)traffic_bytes(&rank->traffic);
        load->time_ns += (double)(rank->traffic.time_ns[READING] + rank->traffic.time_ns[WRITING]);
    }
    struct contestant *all = NULL;
    size_t count = 0;
    for (size_t i = 0; i < run_size(run).hosts; i++)
        if (loads[i].ranks)
            ARRAY_APPEND(all, count, (struct contestant){loads[i].time_ns / loads[i].bytes, i});
    struct standings standings = rank_by_score(all, count);
    const struct host_load *worst = &loads[standings.worst.index];
    double delay = standings.has_outlier
                       ? (worst->time_ns - standings.median.score * worst->bytes) / worst->ranks
                       : 0;
    if (is_long_delay(analysis, delay)) {
        finding->cost_ns = (uint64_t)fmin(delay, 0x1p62);
        for (size_t i = 0; i < analysis->rank_count; i++) {
            if (analysis->ranks[i].host->index != standings.worst.index)
                continue;
            rank_list_add(&finding->ranks, analysis->ranks[i].rank);
            interval_widen(&finding->time, traffic_span(&analysis->ranks[i].traffic));
        }
        char *host = display_name(text_of(run_host(run, standings.worst.index)->name));
        finding->evidence = format_string(
            "While it reads or writes, a rank on %s moves %s/s; on the median host, %s/s.", host,
            rank_bandwidth(worst).text, rank_bandwidth(&loads[standings.median.index]).text);
        free(host);
    }
    free(loads);
}

void find_skewed_clock(const struct analysis *analysis, struct finding *finding)
{
    const struct clock_model *clocks = run_clocks(analysis->run);
    struct clock_estimate worst = {0};
    size_t skewed = 0, count = clock_model_host_count(clocks);
    for (size_t i = 1; i < count; i++) {
        struct clock_estimate clock = clock_model_estimate(clocks, i);
        double skew = fabs((double)clock.wall_offset);
        if (skew - clock.error <= SKEW_LIMIT_MS * MILLISECOND_NS)
            continue;
        skewed++;
        worst = skew > fabs((double)worst.wall_offset) ? clock : worst;
    }
    if (!skewed)
        return;
    char *host = display_name(text_of(worst.host));
    finding->evidence = format_string(
        "The wall clock of %s is %s %s rank 0's. Hosts off by over 100 ms: %zu of %zu.", host,
        lasting((uint64_t)fabs((double)worst.wall_offset)).text,
        worst.wall_offset > 0 ? "ahead of" : "behind", skewed, count);
    free(host);
}
