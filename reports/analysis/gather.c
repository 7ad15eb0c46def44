/* Each rank is read apart, and then added to those before it. */
#include "reports/analysis/gather.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/parallel.h"
#include "reports/analysis/rank_reading.h"

struct merging {
    struct analysis *analysis;
    struct notes *notes;
    unsigned large_coverages;
    size_t *first_streams; /* of each rank */
    struct burst *bursts;
    size_t burst_count;
    int64_t pause_ns;
    struct tally errors;
};

static void *read_rank(void *context, size_t index, struct progress_sink progress)
{
    const struct merging *merging = context;
    return rank_read(merging->analysis, merging->first_streams[index], progress);
}

static void point_at_job(const struct file **file)
{
    *file = *file ? (*file)->visit->of_job : NULL;
}

static void repoint_files(struct rank_reading *reading)
{
    for (size_t i = 0; i < reading->bursts.count; i++) {
        struct burst *burst = &reading->bursts.items[i];
        point_at_job(&burst->largest);
        for (size_t k = 0; k < burst->file_count; k++)
            point_at_job(&burst->files[k]);
    }
    for (size_t i = 0; i < reading->latencies.slowest.count; i++)
        point_at_job(&reading->latencies.slowest.items[i].file);
    point_at_job(&reading->stuck.file);
}

static void add_files(struct merging *merging, struct rank_reading *reading)
{
    struct file_set *files = &reading->files;
    for (size_t i = 0; i < files->count; i++)
        files->all[i]->visit->of_job = file_set_adopt(&merging->analysis->met, files->all[i]);
    repoint_files(reading);
    for (size_t i = 0; i < files->count; i++) {
        struct file *of_rank = files->all[i], *file = of_rank->visit->of_job;
        visit_merge(file, of_rank, &merging->large_coverages);
        if (file == of_rank)
            files->all[i] = NULL;
    }
    file_set_release(files);
}

static void add_stuck_call(struct stuck_call *stuck, const struct slow_call *call)
{
    if (!call->file)
        return;
    rank_list_add(&stuck->ranks, call->rank);
    if (!stuck->call.file || call->duration > stuck->call.duration)
        stuck->call = *call;
}

static void add_rank(void *context, void *product)
{
    struct merging *merging = context;
    struct rank_reading *reading = product;
    struct analysis *analysis = merging->analysis;
    add_files(merging, reading);
    for (int class = 0; class < PATH_CLASSES; class ++)
        traffic_add(&analysis->classes[class], &reading->classes[class]);
    for (int symptom = 0; symptom < SYMPTOMS; symptom++)
        interval_widen(&analysis->symptom_times[symptom], reading->symptom_times[symptom]);
    for (size_t i = 0; i < reading->bursts.count; i++)
        ARRAY_APPEND(merging->bursts, merging->burst_count, reading->bursts.items[i]);
    if (reading->bursts.pause_ns > merging->pause_ns)
        merging->pause_ns = reading->bursts.pause_ns;
    ARRAY_APPEND(analysis->ranks, analysis->rank_count, reading->rank);
    analysis->events += reading->events;
    add_stuck_call(&analysis->stuck, &reading->stuck);
    tally_merge(&merging->errors, &reading->errors);
    latencies_merge(&analysis->latencies, &reading->latencies);
    queueing_merge(&analysis->queueing, &reading->rank.queueing);
    io_sites_merge(&analysis->sites, &reading->sites);
    process_list_merge(&analysis->processes, &reading->processes.ended);
    notes_take(merging->notes, &reading->notes, reading->rank.rank);
    library_use_merge(&analysis->libraries, &reading->libraries);
    library_use_release(&reading->libraries);
    tally_release(&reading->errors);
    free(reading->bursts.items);
    free(reading);
}

void gather(struct analysis *analysis, struct notes *notes, const struct progress_sink *progress)
{
    const struct run *run = analysis->run;
    struct merging merging = {.analysis = analysis, .notes = notes};
    size_t ranks = 0;
    for (size_t i = 0; i < run_size(run).streams; i++)
        if ((i == 0 || run_stream(run, i - 1)->ends_rank) &&
            selection_takes_rank(&analysis->scope->selection, run_stream(run, i)->rank))
            ARRAY_APPEND(merging.first_streams, ranks, i);
    parallel_run(&(struct parallel_work){ranks, read_rank, add_rank, &merging, *progress});
    analysis->phases = phases_find(merging.bursts, merging.burst_count, merging.pause_ns);
    tally_finish(&merging.errors);
    analysis->commonest_error = merging.errors.count ? (int)merging.errors.entries[0].value : 0;
    tally_release(&merging.errors);
    free(merging.first_streams);
}
