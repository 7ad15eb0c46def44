/* Findings about how the app's files are used. */
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/quote.h"
#include "reports/analysis/rules.h"
#include "reports/text/amounts.h"

enum {
    MANY_REQUESTS = 1000, /* Drishti's, as is the tenth of all requests */
    /* So that a large job is not blamed for reading its input deck on each rank. */
    MANY_REQUESTS_A_RANK = 10,
    MANY_LARGE_REQUESTS = 64,
    MANY_LOOKUPS = 1000,
    MANY_LOOKUPS_A_RANK = 100,
    BYTES_WORTH_A_LOOKUP = 1 << 20,
    LONG_METADATA_S = 30,
    MANY_FAILED_OPENS_A_RANK = 25,
    MANY_SYNCS_A_RANK = 25,
    BYTES_WORTH_A_SYNC = 16 << 20,
    LONG_LOCK_WAIT_MS = 200,
    MUCH_REREAD = 1 << 20,
    MUCH_READ_BY_SEVERAL = 256 << 20,
};

typedef uint64_t traffic_measure(const struct traffic *traffic);

#define MEASURE(name, value)                                                                       \
    static uint64_t name(const struct traffic *traffic)                                            \
    {                                                                                              \
        return value;                                                                              \
    }
#define BOTH(member) (traffic->flows[READING].member + traffic->flows[WRITING].member)
MEASURE(small, BOTH(small))
MEASURE(small_bytes, BOTH(small_bytes))
MEASURE(misaligned, BOTH(misaligned))
MEASURE(large_misaligned, BOTH(large_misaligned))
MEASURE(backward, BOTH(backward))
MEASURE(lookups, traffic->lookups)
MEASURE(metadata_time, traffic->time_ns[METADATA] - traffic->lock_ns)
MEASURE(failed_opens, traffic->failed_opens)
MEASURE(lock_time, traffic->lock_ns)
MEASURE(syncs, traffic->calls[SYNCING])

static const struct rank_traffic *worst_rank(const struct analysis *analysis,
                                             traffic_measure *measure)
{
    const struct rank_traffic *worst = analysis->ranks;
    for (size_t i = 1; i < analysis->rank_count; i++)
        if (measure(&analysis->ranks[i].traffic) > measure(&worst->traffic))
            worst = &analysis->ranks[i];
    return worst;
}

static const struct file *worst_file(const struct analysis *analysis, traffic_measure *measure)
{
    const struct file *worst = NULL;
    for (size_t i = 0; i < analysis->met.count; i++) {
        const struct file *file = analysis->met.all[i];
        if (file->class == PATH_APP &&
            (!worst || measure(&file->traffic) > measure(&worst->traffic)))
            worst = file;
    }
    return worst;
}

/* Takes over `sentence`, and adds the file that has the most of it. */
static void testify(const struct analysis *analysis, struct finding *finding, char *sentence,
                    const struct file *file, const char *amount)
{
    char *name = file_display_name(analysis->run, file);
    finding->file = file;
    finding->evidence = format_string("%s Worst file, with %s: %s", sentence, amount, name);
    free(name);
    free(sentence);
}

static void testify_count(const struct analysis *analysis, struct finding *finding,
                          traffic_measure *measure, char *sentence)
{
    const struct file *file = worst_file(analysis, measure);
    testify(analysis, finding, sentence, file, grouped(measure(&file->traffic)).text);
}

static bool is_common(const struct analysis *analysis, traffic_measure *measure, uint64_t least)
{
    const struct traffic *app = &analysis->classes[PATH_APP];
    return measure(app) > least && measure(app) > traffic_requests(app) / 10 &&
           measure(&worst_rank(analysis, measure)->traffic) > MANY_REQUESTS_A_RANK;
}

static void testify_share(const struct analysis *analysis, struct finding *finding,
                          traffic_measure *measure, const char *what)
{
    const struct traffic *app = &analysis->classes[PATH_APP];
    testify_count(analysis, finding, measure,
                  format_string("%s of %s reads and writes (%.0f%%) %s.",
                                grouped(measure(app)).text, grouped(traffic_requests(app)).text,
                                100.0 * (double)measure(app) / (double)traffic_requests(app),
                                what));
}

void find_small_requests(const struct analysis *analysis, struct finding *finding)
{
    if (!is_common(analysis, small, MANY_REQUESTS))
        return;
    const struct traffic *app = &analysis->classes[PATH_APP];
    char *what = format_string("move less than 1 MiB, on average %s",
                               sized(small_bytes(app) / small(app)).text);
    testify_share(analysis, finding, small, what);
    free(what);
}

void find_misaligned_requests(const struct analysis *analysis, struct finding *finding)
{
    if (!is_common(analysis, misaligned, MANY_REQUESTS) &&
        !is_common(analysis, large_misaligned, MANY_LARGE_REQUESTS))
        return;
    char *what = format_string("do not start on a block boundary (%s)",
                               sized_exactly(worst_file(analysis, misaligned)->block_size).text);
    testify_share(analysis, finding, misaligned, what);
    free(what);
}

void find_random_access(const struct analysis *analysis, struct finding *finding)
{
    if (is_common(analysis, backward, MANY_REQUESTS) &&
        traffic_is_random(&analysis->classes[PATH_APP]))
        testify_share(analysis, finding, backward, "start before the end of the previous one");
}

void find_metadata_storm(const struct analysis *analysis, struct finding *finding)
{
    const struct traffic *app = &analysis->classes[PATH_APP];
    const struct rank_traffic *slowest = worst_rank(analysis, metadata_time);
    bool many = app->lookups >= MANY_LOOKUPS &&
                worst_rank(analysis, lookups)->traffic.lookups >= MANY_LOOKUPS_A_RANK &&
                traffic_bytes(app) / app->lookups < BYTES_WORTH_A_LOOKUP;
    if (!many && metadata_time(&slowest->traffic) <= LONG_METADATA_S * SECOND_NS)
        return;
    testify_count(analysis, finding, lookups,
                  format_string("%s open, stat, create, remove or list files, for %s of data. Rank "
                                "%s spends %s in metadata calls.",
                                counted(app->lookups, "call", "calls").text,
                                sized(traffic_bytes(app)).text, rank_name(slowest->rank).text,
                                lasting(metadata_time(&slowest->traffic)).text));
}

void find_failed_opens(const struct analysis *analysis, struct finding *finding)
{
    const struct rank_traffic *worst = worst_rank(analysis, failed_opens);
    if (worst->traffic.failed_opens >= MANY_FAILED_OPENS_A_RANK)
        testify_count(analysis, finding, failed_opens,
                      format_string("%s opens fail, %s of them on rank %s.",
                                    grouped(analysis->classes[PATH_APP].failed_opens).text,
                                    grouped(worst->traffic.failed_opens).text,
                                    rank_name(worst->rank).text));
}

void find_lock_waits(const struct analysis *analysis, struct finding *finding)
{
    const struct rank_traffic *worst = worst_rank(analysis, lock_time);
    uint64_t waited = worst->traffic.lock_ns;
    if (waited < LONG_LOCK_WAIT_MS * MILLISECOND_NS ||
        waited < (uint64_t)interval_size(analysis->traced) / 100)
        return;
    const struct traffic *app = &analysis->classes[PATH_APP];
    const struct file *file = worst_file(analysis, lock_time);
    testify(analysis, finding,
            format_string("The ranks wait %s in all for %s; rank %s waits %s.",
                          lasting(app->lock_ns).text, counted(app->locks, "lock", "locks").text,
                          rank_name(worst->rank).text, lasting(waited).text),
            file, lasting(file->traffic.lock_ns).text);
}

void find_frequent_syncs(const struct analysis *analysis, struct finding *finding)
{
    const struct traffic *app = &analysis->classes[PATH_APP];
    if (syncs(&worst_rank(analysis, syncs)->traffic) < MANY_SYNCS_A_RANK)
        return;
    uint64_t bytes_a_sync = app->flows[WRITING].bytes / syncs(app);
    if (bytes_a_sync < BYTES_WORTH_A_SYNC)
        testify_count(analysis, finding, syncs,
                      format_string("%s syncs, one for each %s written, take %s in all.",
                                    grouped(syncs(app)).text, sized(bytes_a_sync).text,
                                    lasting(app->time_ns[SYNCING]).text));
}

static uint64_t overlap_of(const struct file *file)
{
    return file->layouts[WRITING].coverage.shared;
}

static uint64_t reread_of(const struct file *file)
{
    return file->layouts[READING].coverage.repeated;
}

static uint64_t read_by_several_of(const struct file *file)
{
    return file->layouts[READING].coverage.shared;
}

/* If the app's files have `least` bytes of it between them, says that these bytes are `what`. */
static void testify_bytes(const struct analysis *analysis, struct finding *finding,
                          enum activity direction, uint64_t (*measure)(const struct file *file),
                          uint64_t least, const char *what)
{
    uint64_t bytes = 0, files = 0;
    bool estimated = false;
    const struct file *worst = NULL;
    for (size_t i = 0; i < analysis->listed[PATH_APP]; i++) {
        const struct file *file = analysis->files[i];
        bytes += measure(file);
        files += measure(file) > 0;
        estimated |= measure(file) && file->layouts[direction].coverage.level;
        worst = !worst || measure(file) > measure(worst) ? file : worst;
    }
    if (!worst || bytes < least)
        return;
    testify(analysis, finding,
            format_string("%s%s of the %s %s, in %s.", estimated ? "An estimated " : "",
                          sized(bytes).text,
                          sized(analysis->classes[PATH_APP].flows[direction].bytes).text, what,
                          counted(files, "file", "files").text),
            worst, sized(measure(worst)).text);
}

void find_overlapping_writes(const struct analysis *analysis, struct finding *finding)
{
    testify_bytes(analysis, finding, WRITING, overlap_of, 1,
                  "written overlap what another rank writes");
}

void find_reread_data(const struct analysis *analysis, struct finding *finding)
{
    uint64_t quarter = analysis->classes[PATH_APP].flows[READING].bytes / 4;
    testify_bytes(analysis, finding, READING, reread_of,
                  quarter > MUCH_REREAD ? quarter : MUCH_REREAD,
                  "read had been read before by the same rank");
    if (!finding->evidence)
        testify_bytes(analysis, finding, READING, read_by_several_of,
                      quarter > MUCH_READ_BY_SEVERAL ? quarter : MUCH_READ_BY_SEVERAL,
                      "read are read by another rank too");
}
