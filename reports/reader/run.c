#include "reports/reader/run.h"

#include <stdlib.h>

#include "common/base/int_map.h"
#include "common/base/memory.h"
#include "common/base/quote.h"
#include "common/format/json_file.h"
#include "reports/reader/file_table.h"
#include "reports/reader/private.h"

/* Stored times are held to ranges in which sums of them cannot overflow: 36 years since boot, and
 * dates up to the year 2116. */
#define MONOTONIC_LIMIT (INT64_C(1) << 60)
#define WALL_LIMIT (INT64_C(1) << 62)

struct indexing {
    struct run *run;
    struct int_map streams; /* by id */
};

static int64_t clamp(int64_t value, int64_t least, int64_t most)
{
    return value < least ? least : value > most ? most : value;
}

static void widen(int64_t *first, int64_t *last, int64_t other_first, int64_t other_last)
{
    *first = other_first < *first ? other_first : *first;
    *last = other_last > *last ? other_last : *last;
}

static void index_frame(void *context, uint64_t position, const struct frame_header *header)
{
    struct indexing *indexing = context;
    int64_t first = clamp(header->first_time, 0, MONOTONIC_LIMIT);
    int64_t last = clamp(header->last_time, first, MONOTONIC_LIMIT);
    struct stored_stream *stream =
        int_map_enter(&indexing->streams, header->stream, sizeof *stream);
    if (!stream->frame_count) {
        *stream = (struct stored_stream){{.rank = header->rank, .first_time = first},
                                         .id = header->stream};
        ARRAY_APPEND(indexing->run->streams, indexing->run->size.streams, stream);
    }
    widen(&stream->stream.first_time, &stream->stream.last_time, first, last);
    stream->kinds |= header->kinds;
    ARRAY_APPEND(stream->frames, stream->frame_count,
                 (struct frame_place){position, header->sequence, header->kinds});
}

static int compare_frames(const void *left, const void *right)
{
    const struct frame_place *a = left, *b = right;
    return a->sequence != b->sequence ? COMPARE(a->sequence, b->sequence)
                                      : COMPARE(a->position, b->position);
}

static void order_frames(struct stored_stream *stream)
{
    qsort(stream->frames, stream->frame_count, sizeof *stream->frames, compare_frames);
    size_t kept = 1;
    for (size_t i = 1; i < stream->frame_count; i++)
        if (stream->frames[i].sequence != stream->frames[kept - 1].sequence)
            stream->frames[kept++] = stream->frames[i];
    stream->frame_count = kept;
    stream->lost_frames = (uint64_t)stream->frames[kept - 1].sequence + 1 - kept;
    /* A tracer that expects to be killed ends its stream with every frame. Only the last counts. */
    if (!(stream->frames[kept - 1].kinds & KIND(RECORD_STREAM_END)))
        stream->kinds &= ~KIND(RECORD_STREAM_END);
}

static int compare_streams(const void *left, const void *right)
{
    const struct stream *a = *(struct stream *const *)left, *b = *(struct stream *const *)right;
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    return a->first_time != b->first_time ? COMPARE(a->first_time, b->first_time)
                                          : COMPARE(stored_of(a)->id, stored_of(b)->id);
}

static void join_host(struct run *run, struct stream *stream, struct text stored_name)
{
    char name[HOST_NAME_SIZE] = "unknown";
    if (stored_name.size && stored_name.data[0]) {
        size_t size = stored_name.size < sizeof name ? stored_name.size : sizeof name - 1;
        *(char *)mempcpy(name, stored_name.data, size) = '\0';
    }
    struct string_entry *entry = string_map_enter(&run->hosts, text_of(name));
    struct host *host = entry->value;
    if (!host) {
        host = entry->value = allocate(sizeof *host);
        *host = (struct host){.name = entry->name.data,
                              .index = run->size.hosts++,
                              .wall_offset = stream->wall_offset,
                              .first_time = stream->first_time};
    }
    widen(&host->first_time, &host->last_time, stream->first_time, stream->last_time);
    stream->host = host;
}

static void identify_sender(struct run *run, struct stored_stream *stored,
                            struct frame_decoder *decoder)
{
    struct stream *stream = &stored->stream;
    for (size_t i = 0; i < stored->frame_count; i++) {
        if (!frame_store_load(run->store, stored->frames[i].position, decoder))
            continue;
        const struct record *record = frame_decoder_next(decoder);
        if (record && record->kind == RECORD_SENDER) {
            stored->world_size = clamp(record->sender.ranks, 0, UINT32_MAX);
            stored->world_key = record->sender.world;
            stored->origin = copy_bytes(record->sender.origin.data, record->sender.origin.size);
            stream->wall_offset = clamp(record->sender.wall_offset, -MONOTONIC_LIMIT, WALL_LIMIT);
            stored->host_name = copy_bytes(record->sender.host.data, record->sender.host.size);
            return;
        }
        frame_store_reject(run->store, stored->frames[i].position);
    }
}

static void sort_streams(struct run *run, int (*compare)(const void *, const void *))
{
    if (run->size.streams)
        qsort(run->streams, run->size.streams, sizeof(struct stream *), compare);
}

static int first_world_first(const void *left, const void *right)
{
    const struct stored_stream *a = *(struct stored_stream *const *)left;
    const struct stored_stream *b = *(struct stored_stream *const *)right;
    return !a->world_key != !b->world_key ? COMPARE(!!a->world_key, !!b->world_key)
                                          : compare_streams(left, right);
}

static void describe_streams(struct run *run)
{
    struct frame_decoder *decoder = frame_decoder_create();
    for (size_t i = 0; i < run->size.streams; i++) {
        order_frames(run->streams[i]);
        identify_sender(run, run->streams[i], decoder);
    }
    frame_decoder_destroy(decoder);
    sort_streams(run, first_world_first);
    for (size_t i = 0; i < run->size.streams; i++)
        join_host(run, &run->streams[i]->stream, text_of(run->streams[i]->host_name));
}

/* Once their ranks are ids. */
static void order_streams(struct run *run)
{
    sort_streams(run, compare_streams);
    for (size_t i = 0; i < run->size.streams; i++) {
        struct stream *stream = &run->streams[i]->stream;
        struct world *world = &run->worlds[world_of(run->streams[i]->stream.rank)];
        bool is_last = i + 1 == run->size.streams;
        const struct stream *next = &run->streams[i + !is_last]->stream;
        stream->index = i;
        stream->ends_rank = is_last || next->rank != stream->rank;
        run->size.ranks += stream->ends_rank;
        world->ranks += stream->ends_rank;
        if (world_of(next->rank) != world_of(stream->rank))
            run->worlds[world_of(next->rank)].first_place =
                world->first_place + rank_in_world(stream->rank) + 1;
        run->streams[i]->frames_before = run->frame_count;
        run->frame_count += run->streams[i]->frame_count;
    }
    for (size_t i = 0; run->worlds->size && i < run->size.worlds; i++)
        run->size.job_size += run->worlds[i].size;
}

static void note_clock_damage(void *context, const char *path, size_t offset, size_t size)
{
    struct remarks *remarks = context;
    char *name = quote_if_needed(text_of(path));
    if (remarks->count == REMARKS_OF_A_KIND)
        remarks_add(remarks, copy_string("the clock samples are damaged in more places"));
    else if (remarks->count < REMARKS_OF_A_KIND)
        remarks_add(remarks,
                    size
                        ? format_string(
                              "%s is damaged at byte %zu: %zu bytes of clock samples were skipped",
                              name, offset, size)
                        : format_string("%s cannot be read: its clock samples were skipped", name));
    free(name);
}

static void set_clocks(struct run *run, const char *directory)
{
    size_t count = 0;
    struct clock_sample *samples =
        clock_samples_load(directory, &count, note_clock_damage, &run->clock_damage);
    const char *reference = run->size.hosts ? run_host(run, 0)->name : run->job->host;
    int64_t wall_offset = run->size.hosts ? run_host(run, 0)->wall_offset : 0;
    /* If rank 0 left no records, the samples still know its host. */
    if (count && (!run->size.streams || run_stream(run, 0)->rank != 0)) {
        reference = samples[0].reference_host;
        wall_offset = clamp(samples[0].reference_wall_offset, -MONOTONIC_LIMIT, WALL_LIMIT);
    }
    run->clocks = clock_model_create(reference, wall_offset, samples, count);
    free(samples);

    /* The job was dated on the launch host, whose wall clock may be ahead of rank 0's. */
    run->start = clamp(run->job->started_wall_ns, 0, WALL_LIMIT) - wall_offset;
    for (size_t i = 0; i < run->size.hosts; i++) {
        struct host *host = run->hosts.entries[i]->value;
        host->clock = clock_model_add_host(run->clocks, host->name, host->wall_offset,
                                           host->first_time, host->last_time);
        int64_t first = host_clock_correct(host->clock, host->first_time);
        run->start = first < run->start ? first : run->start;
    }
    run->start_wall_ns = (int64_t)((uint64_t)run->start + wall_offset);
}

struct run *run_open(const char *directory, struct error *error)
{
    struct run *run = allocate(sizeof *run);
    struct indexing indexing = {.run = run};
    run->path = copy_string(directory);
    run->files = allocate(sizeof *run->files);
    run->job = job_load(directory, error);
    if (run->job && mounts_load(&run->mounts, directory, error) == 0 &&
        json_file_load(directory, SET_APART_FILE, &run->set_apart, error) == 0)
        run->store = frame_store_open(directory, index_frame, &indexing, error);
    int_map_clear(&indexing.streams, NULL);
    if (!run->store) {
        run_close(run);
        return NULL;
    }
    describe_streams(run);
    set_clocks(run, directory);
    worlds_find(run);
    order_streams(run);
    if (sites_load(run, directory, error) < 0) {
        run_close(run);
        return NULL;
    }
    return run;
}

void run_close(struct run *run)
{
    if (!run)
        return;
    for (size_t i = 0; i < run->size.streams; i++) {
        int_map_clear(&run->streams[i]->stream.sites, NULL);
        free(run->streams[i]->origin);
        free(run->streams[i]->host_name);
        free(run->streams[i]->frames);
        free(run->streams[i]);
    }
    free(run->streams);
    file_table_destroy(run->files, run->size.streams);
    for (size_t i = 0; i < run->size.worlds; i++)
        free(run->worlds[i].origin);
    free(run->worlds);
    free(run->path);
    string_map_clear(&run->hosts, free);
    clock_model_destroy(run->clocks);
    remarks_release(&run->clock_damage);
    frame_store_close(run->store);
    sites_unload(&run->sites);
    mounts_release(&run->mounts);
    json_decref(run->set_apart);
    job_destroy(run->job);
    free(run);
}

const char *run_path(const struct run *run)
{
    return run->path;
}

const struct job *run_job(const struct run *run)
{
    return run->job;
}

const struct mounts *run_mounts(const struct run *run)
{
    return &run->mounts;
}

const struct sites *run_sites(const struct run *run)
{
    return &run->sites;
}

const struct clock_model *run_clocks(const struct run *run)
{
    return run->clocks;
}

const struct stream *run_stream(const struct run *run, size_t index)
{
    return index < run->size.streams ? &run->streams[index]->stream : NULL;
}

size_t stream_frame_count(const struct stream *stream)
{
    return stored_of(stream)->frame_count;
}

const struct host *run_host(const struct run *run, size_t index)
{
    return index < run->size.hosts ? run->hosts.entries[index]->value : NULL;
}

struct run_size run_size(const struct run *run)
{
    return run->size;
}

enum path_class run_path_class(const struct run *run, struct text path)
{
    return path_class_of(run->set_apart, path);
}

int64_t run_start_wall_ns(const struct run *run)
{
    return run->start_wall_ns;
}

int64_t run_time(const struct run *run, const struct stream *stream, int64_t host_time)
{
    int64_t time = clamp(host_time, stream->first_time, stream->last_time);
    return (int64_t)((uint64_t)host_clock_correct(stream->host->clock, time) - run->start);
}

uint64_t run_place_count(const struct run *run)
{
    size_t streams = run->size.streams;
    uint64_t places = streams ? run_rank_place(run, run_stream(run, streams - 1)->rank) + 1 : 1;
    return run->size.job_size > places ? run->size.job_size : places;
}
