/* Findings that compare ranks, or hosts, with one another. */
#include <math.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/quote.h"
#include "reports/analysis/rules.h"
#include "reports/text/amounts.h"

#define MUCH_OF_THE_RUN 0.33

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
    for (size_t i = 0; i < analysis->rank_count; i++) {
        const struct traffic *traffic = &analysis->ranks[i].traffic;
        if (traffic_bytes(traffic))
            ARRAY_APPEND(all, count, (struct contestant){(double)measure(traffic), i});
    }
    return rank_by_score(all, count);
}

/* Waiting for a lock is another rank's doing, and has a finding of its own. */
static uint64_t working_time(const struct traffic *traffic)
{
    return traffic_time(traffic) - traffic->lock_ns;
}

void find_straggler(const struct analysis *analysis, struct finding *finding)
{
    struct standings standings = compare_ranks(analysis, working_time);
    if (!standings.has_outlier ||
        !is_long_delay(analysis, standings.worst.score - standings.median.score)) {
        standings = compare_ranks(analysis, traffic_bytes);
        if (!standings.has_outlier ||
            standings.worst.score - standings.median.score < MUCH_MORE_DATA)
            return;
    }
    const struct rank_traffic *worst = &analysis->ranks[standings.worst.index];
    const struct traffic *median = &analysis->ranks[standings.median.index].traffic;
    char *host = display_name(text_of(worst->host->name));
    finding->evidence = format_string(
        "Rank %s, on %s, spends %s on %s. The median rank spends %s on %s.",
        rank_name(worst->rank).text, host, lasting(working_time(&worst->traffic)).text,
        sized(traffic_bytes(&worst->traffic)).text, lasting(working_time(median)).text,
        sized(traffic_bytes(median)).text);
    free(host);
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
    if (standings.has_outlier &&
        is_long_delay(analysis,
                      (worst->time_ns - standings.median.score * worst->bytes) / worst->ranks)) {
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
