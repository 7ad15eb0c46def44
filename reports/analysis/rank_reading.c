#include "reports/analysis/rank_reading.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "common/format/library_call.h"
#include "reports/analysis/name_family.h"
#include "reports/reader/transfer.h"

enum {
    BURSTS_OF_ALL_RANKS = 200000,
    BURSTS_AT_LEAST = 64,
    BURSTS_AT_MOST = 4096,
};

struct file *reading_find_file(struct rank_reading *reading, const struct record *record)
{
    const struct call_record *call = &record->call;
    struct file *latest = reading->latest;
    if (latest && call->file == reading->latest_id &&
        (call->file > 0 ? latest->number || latest->is_folded
                        : !call->file && text_equal(latest->path, call->path)))
        return latest;
    struct file *file = file_set_enter(&reading->files, reading->stream, record);
    reading->latest_id = call->file;
    if (!file->visit)
        file->visit = allocate(sizeof *file->visit);
    return reading->latest = file;
}

static struct file *file_named(struct rank_reading *reading, const struct record *record,
                               int64_t id, struct text path)
{
    struct record call = {.time = record->time, .call = {.file = id > 0 ? id : 0, .path = path}};
    return reading_find_file(reading, &call);
}

static void add_mapped(struct rank_reading *reading, const struct record *record)
{
    struct mapping_use *use =
        &file_named(reading, record, record->mapped.file, record->mapped.path)->mapping;
    use->mapped += quantity(record->mapped.grown);
    use->touched += quantity(record->mapped.touched);
    use->dirtied += quantity(record->mapped.dirtied);
    use->settled += quantity(record->mapped.settled);
    use->was_read |= record->mapped.flags & MAPPING_WAS_READ;
    use->hides_dirt |= record->mapped.dirtied == UNKNOWN;
}

static void add_storage(struct storage_use *use, const struct record *record)
{
    use->is_known = true;
    use->major_faults = (int64_t)((uint64_t)use->major_faults + record->storage.major_faults);
    use->bytes_fetched = (int64_t)((uint64_t)use->bytes_fetched + record->storage.bytes_fetched);
    use->bytes_sent = (int64_t)((uint64_t)use->bytes_sent + record->storage.bytes_sent);
}

static void add_sample(struct rank_reading *reading, const struct record *record)
{
    const struct site *site = int_map_get(&reading->stream->sites, record->sample.site);
    site = site && site->is_of_io ? site : NULL;
    uint64_t family =
        record->sample.file > 0
            ? file_named(reading, record, record->sample.file, record->sample.path)->family
            : name_family_hash(record->sample.path);
    io_sites_add_sample(&reading->sites, family, record, site);
    slow_calls_add(&reading->slow_samples,
                   &(struct slow_call){.duration = quantity(record->sample.duration),
                                       .number = record->sample.number,
                                       .tid = record->tid,
                                       .site = site});
}

static void find_site(const struct rank_reading *reading, struct slow_call *call)
{
    for (size_t i = 0; i < reading->slow_samples.count; i++) {
        const struct slow_call *sample = &reading->slow_samples.items[i];
        if (sample->tid == call->tid && sample->duration == call->duration)
            call->site = sample->site;
    }
}

static void take(struct rank_reading *reading, const struct event *event)
{
    const struct record *record = event->record;
    reading->events += record->kind == RECORD_CALL;
    if (record_is_library_call(record)) {
        reading->rank.shown_calls++;
        library_use_add_call(&reading->libraries, event->stream, record);
    } else if (record->kind == RECORD_CALL) {
        reading_add_call(reading, event);
    } else if (record->kind == RECORD_SAMPLE) {
        add_sample(reading, record);
    } else if (record->kind == RECORD_MAPPED) {
        add_mapped(reading, record);
    } else if (record->kind == RECORD_STORAGE) {
        add_storage(&reading->rank.storage, record);
    } else if (record->kind == RECORD_SITE_COUNTS) {
        library_use_add_counts(&reading->libraries, event->stream, record);
    } else if (KIND(record->kind) & NOTE_RECORDS) {
        notes_add(&reading->notes, reading->analysis->run, event->stream->rank, record);
    } else {
        reading_end_wait(reading);
        processes_take(&reading->processes, event);
    }
}

static void end_reading(struct rank_reading *reading)
{
    uint32_t rank = reading->rank.rank = reading->stream->rank;
    reading->rank.host = reading->stream->host;
    for (size_t i = 0; i < reading->files.count; i++) {
        struct file *file = reading->files.all[i];
        visit_end(file, rank);
        traffic_add(&reading->classes[file->class], &file->traffic);
    }
    reading->rank.traffic = reading->classes[PATH_APP];
    for (int direction = 0; direction < DIRECTIONS; direction++)
        reading->rank.traffic.flows[direction].busy_ns = reading->busy_ns[direction];
    bursts_end(&reading->bursts, rank);
    for (size_t i = 0; i < reading->latencies.slowest.count; i++)
        find_site(reading, &reading->latencies.slowest.items[i]);
    find_site(reading, &reading->stuck);
    free(reading->depth.ends);
}

struct rank_reading *rank_read(const struct analysis *analysis, size_t first_stream,
                               struct progress_sink progress)
{
    const uint32_t kinds = KIND(RECORD_CALL) | KIND(RECORD_SITE_COUNTS) | KIND(RECORD_SAMPLE) |
                           KIND(RECORD_MAPPED) | KIND(RECORD_STORAGE) | NOTE_RECORDS |
                           PROCESS_RECORDS | WITH_LIBRARY_CALLS;
    const struct run *run = analysis->run;
    bool takes_all = selection_takes_all(&analysis->scope->selection);
    struct rank_reading *reading = allocate(sizeof *reading);
    reading->analysis = analysis;
    reading->files = (struct file_set){run, analysis->scope, .fates = analysis->met.fates};
    size_t limit = BURSTS_OF_ALL_RANKS / run_size(run).ranks;
    reading->bursts.limit = limit < BURSTS_AT_LEAST  ? BURSTS_AT_LEAST
                            : limit > BURSTS_AT_MOST ? BURSTS_AT_MOST
                                                     : limit;
    do {
        const struct stream *stream = reading->stream = run_stream(run, first_stream++);
        reading->latest = NULL;
        FOR_EACH_EVENT (event, run, .kinds = kinds, .stream = stream, .progress = progress)
            if (takes_all || scope_takes(analysis->scope, event))
                take(reading, event);
        reading_end_wait(reading);
        processes_end_all(&reading->processes);
    } while (!reading->stream->ends_rank);
    end_reading(reading);
    return reading;
}
