/* Findings about look-ups, locks and syncs, and about calls that fail or never end. */
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/quote.h"
#include "filters/flags.h"
#include "reports/analysis/rules.h"
#include "reports/call_sites/own_frame.h"
#include "reports/text/amounts.h"

enum {
    MANY_LOOKUPS = 1000,
    MANY_LOOKUPS_A_RANK = 100,
    MANY_LIBRARY_LOOKUPS_A_RANK = 2000,
    BYTES_WORTH_A_LOOKUP = 1 << 20,
    LONG_METADATA_S = 30,
    MANY_FAILED_OPENS_A_RANK = 25,
    MANY_SYNCS_A_RANK = 25,
    BYTES_WORTH_A_SYNC = 16 << 20,
    LONG_WAIT_MS = 200,
    SLOW_CALL_MS = 1000,
};

static const struct rank_traffic *rank_with_most(const struct analysis *analysis,
                                                 enum symptom symptom)
{
    const struct rank_traffic *most = analysis->ranks;
    for (size_t i = 1; i < analysis->rank_count; i++)
        if (analysis->ranks[i].traffic.symptoms[symptom].count >
            most->traffic.symptoms[symptom].count)
            most = &analysis->ranks[i];
    return most;
}

static uint64_t most_on_a_rank(const struct analysis *analysis, enum symptom symptom)
{
    return rank_with_most(analysis, symptom)->traffic.symptoms[symptom].count;
}

static const struct group *busiest_directory(const struct analysis *analysis)
{
    const struct group *most = analysis->directories.sorted[0];
    for (size_t i = 1; i < analysis->directories.count; i++) {
        const struct group *group = analysis->directories.sorted[i];
        if (group->traffic.symptoms[SYMPTOM_LOOKUP].count >
            most->traffic.symptoms[SYMPTOM_LOOKUP].count)
            most = group;
    }
    return most;
}

/* One that has a tenth of them; or NULL, since in most storms no file stands out. */
static const struct file *most_looked_up(const struct analysis *analysis, uint64_t all)
{
    const struct file *most = NULL;
    for (size_t i = 0; i < analysis->met.count; i++) {
        const struct file *file = analysis->met.all[i];
        uint64_t count = file->traffic.symptoms[SYMPTOM_LOOKUP].count;
        if (file->class == PATH_APP && file->path.size > 1 && count > all / 10 &&
            (!most || count > most->traffic.symptoms[SYMPTOM_LOOKUP].count))
            most = file;
    }
    return most;
}

static const char *dearest_operation(const struct analysis *analysis)
{
    const struct operation *all = analysis->latencies.metadata;
    int dearest = 0;
    for (int number = 1; number < SYSCALL_LIMIT; number++)
        dearest = all[number].time_ns > all[dearest].time_ns ? number : dearest;
    return syscall_row(dearest)->name;
}

void find_metadata_storm(const struct analysis *analysis, struct finding *finding)
{
    const struct traffic *app = &analysis->classes[PATH_APP];
    struct testimony lookups = testimony_take(analysis, SYMPTOM_LOOKUP, NULL);
    const struct traffic *slowest = &lookups.worst_rank->traffic;
    uint64_t time_ns = slowest->time_ns[METADATA] - slowest->symptoms[SYMPTOM_LOCK].time_ns;
    bool many = lookups.sum.count >= MANY_LOOKUPS &&
                most_on_a_rank(analysis, SYMPTOM_LOOKUP) >= MANY_LOOKUPS_A_RANK &&
                traffic_bytes(app) / lookups.sum.count < BYTES_WORTH_A_LOOKUP;
    bool is_long = time_ns > LONG_METADATA_S * SECOND_NS &&
                   slowest->symptoms[SYMPTOM_LOOKUP].count >= MANY_LOOKUPS_A_RANK;
    if (!many && !is_long)
        return;
    const struct group *busiest = busiest_directory(analysis);
    char *directory = display_name(busiest->name);
    testify_plainly(
        analysis, &lookups,
        format_string(
            "%s open, stat, create, remove or list files, for %s of data. Rank "
            "%s spends %s in metadata calls; %s takes the most. Worst directory, with %s: %s",
            counted(lookups.sum.count, "call", "calls").text, sized(traffic_bytes(app)).text,
            rank_name(lookups.worst_rank->rank).text, lasting(time_ns).text,
            dearest_operation(analysis),
            grouped(busiest->traffic.symptoms[SYMPTOM_LOOKUP].count).text, directory),
        finding);
    if (analysis->rank_count == 1)
        finding->advice = "Keep files open, and use fewer and larger ones. On a parallel file "
                          "system each such call is a round trip to a metadata server.";
    finding->cost_ns = elapsed_in_calls(lookups.worst_rank, time_ns);
    finding->file = most_looked_up(analysis, lookups.sum.count);
    finding->site = io_site_of_file(&analysis->sites, NULL, 1U << METADATA).location;
    free(directory);
}

void find_library_lookups(const struct analysis *analysis, struct finding *finding)
{
    const struct rank_traffic *most = analysis->ranks;
    uint64_t all = 0;
    for (size_t i = 0; i < analysis->rank_count; i++) {
        const struct rank_traffic *rank = &analysis->ranks[i];
        all += rank->system_lookups.count;
        most = rank->system_lookups.count > most->system_lookups.count ? rank : most;
        if (rank->system_lookups.count < MANY_LIBRARY_LOOKUPS_A_RANK)
            continue;
        rank_list_add(&finding->ranks, rank->rank);
        interval_widen(&finding->time, rank->system_lookup_time);
        if (rank->system_lookups.time_ns > finding->cost_ns)
            finding->cost_ns = rank->system_lookups.time_ns;
    }
    if (!finding->ranks.count)
        return;
    bool is_python = most->python_lookups > most->system_lookups.count / 2;
    if (is_python)
        finding->advice = "Import less, shorten PYTHONPATH, or put the environment in a container "
                          "image or on each host's own disk.";
    finding->evidence = format_string(
        "Rank %s makes %s look-ups of %s, and all ranks %s. On a shared file system each can be a "
        "round trip to its metadata server.",
        rank_name(most->rank).text, grouped(most->system_lookups.count).text,
        is_python ? "Python's modules and other software" : "libraries and other software",
        grouped(all).text);
}

void find_failed_opens(const struct analysis *analysis, struct finding *finding)
{
    if (most_on_a_rank(analysis, SYMPTOM_FAILED_OPEN) < MANY_FAILED_OPENS_A_RANK)
        return;
    struct testimony opens = testimony_take(analysis, SYMPTOM_FAILED_OPEN, NULL);
    testify(analysis, &opens,
            format_string("%s opens fail, %s of them on rank %s.", grouped(opens.sum.count).text,
                          grouped(most_on_a_rank(analysis, SYMPTOM_FAILED_OPEN)).text,
                          rank_name(rank_with_most(analysis, SYMPTOM_FAILED_OPEN)->rank).text),
            finding);
}

void find_lock_waits(const struct analysis *analysis, struct finding *finding)
{
    struct testimony locks = testimony_take(analysis, SYMPTOM_LOCK, NULL);
    uint64_t waited = locks.worst_rank->traffic.symptoms[SYMPTOM_LOCK].time_ns;
    if (!locks.worst || waited < LONG_WAIT_MS * MILLISECOND_NS ||
        waited < (uint64_t)interval_size(analysis->traced) / 100)
        return;
    testify(analysis, &locks,
            format_string("The ranks wait %s in all for %s; rank %s waits %s.",
                          lasting(locks.sum.time_ns).text,
                          counted(locks.sum.count, "lock", "locks").text,
                          rank_name(locks.worst_rank->rank).text, lasting(waited).text),
            finding);
}

void find_frequent_syncs(const struct analysis *analysis, struct finding *finding)
{
    if (most_on_a_rank(analysis, SYMPTOM_SYNC) < MANY_SYNCS_A_RANK)
        return;
    struct testimony syncs = testimony_take(analysis, SYMPTOM_SYNC, NULL);
    uint64_t bytes_a_sync = analysis->classes[PATH_APP].flows[WRITING].bytes / syncs.sum.count;
    if (bytes_a_sync < BYTES_WORTH_A_SYNC)
        testify(analysis, &syncs,
                format_string("%s syncs, one for each %s written, take %s in all.",
                              grouped(syncs.sum.count).text, sized(bytes_a_sync).text,
                              lasting(syncs.sum.time_ns).text),
                finding);
}

void find_failed_io(const struct analysis *analysis, struct finding *finding)
{
    struct testimony failed = testimony_take(analysis, SYMPTOM_FAILED_IO, NULL);
    if (!failed.worst)
        return;
    struct buffer sentence = {0};
    put_format(&sentence, "%s of %s reads, writes and syncs of %s fail, most often with ",
               grouped(failed.sum.count).text,
               grouped(failed.requests + failed.syncs + failed.sum.count).text,
               counted(failed.files, "file", "files").text);
    put_errno(&sentence, analysis->commonest_error);
    put_format(&sentence, " (%s).", strerror(analysis->commonest_error));
    testify(analysis, &failed, buffer_take_string(&sentence), finding);
}

static void describe_call(const struct analysis *analysis, const struct slow_call *call,
                          const char *verb, const char *aside, struct finding *finding)
{
    char *name = call->file->path.size ? file_display_name(analysis->run, call->file)
                                       : copy_string("a pipe, a socket or a terminal");
    finding->evidence = format_string(
        "Rank %s %s %s in one call of %s%s. It is on %s", rank_name(call->rank).text, verb,
        lasting(call->duration).text, syscall_row(call->number)->name, aside, name);
    finding->cost_ns = call->duration;
    finding->file = call->file->path.size ? call->file : NULL;
    finding->time = (struct interval){call->start, call->start + call->duration};
    finding->site = call->site ? site_own_location(call->site) : NULL;
    free(name);
}

void find_slow_call(const struct analysis *analysis, struct finding *finding)
{
    const struct slow_calls *calls = &analysis->latencies.slowest;
    for (size_t i = 0; i < calls->count && !finding->evidence; i++) {
        const struct slow_call *call = &calls->items[i];
        bool is_stuck =
            call->start == analysis->stuck.call.start && call->rank == analysis->stuck.call.rank;
        bool moves_little = call->activity < (int)DIRECTIONS && call->bytes < SMALL_REQUEST_LIMIT;
        if ((call->activity != METADATA && !moves_little) || call->is_lock || is_stuck ||
            call->duration < SLOW_CALL_MS * MILLISECOND_NS ||
            call->duration < interval_size(analysis->traced) / 20)
            continue;
        describe_call(analysis, call, "waits", "", finding);
        rank_list_add(&finding->ranks, call->rank);
    }
}

void find_stuck_call(const struct analysis *analysis, struct finding *finding)
{
    const struct stuck_call *stuck = &analysis->stuck;
    if (!stuck->call.file || stuck->call.duration < LONG_WAIT_MS * MILLISECOND_NS)
        return;
    if (analysis->is_running)
        finding->title = "A rank is blocked now";
    describe_call(analysis, &stuck->call, analysis->is_running ? "has spent at least" : "had spent",
                  analysis->is_running ? "" : " when it was ended", finding);
    finding->ranks = stuck->ranks;
}
