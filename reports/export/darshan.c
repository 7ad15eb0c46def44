/* A binary Darshan log of the app's files. As in Darshan, one name is one file, and a file that
 * every rank used has one record for all of them. The run is read again for each region. */
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/hash.h"
#include "common/base/memory.h"
#include "common/base/path_resolve.h"
#include "common/base/quote.h"
#include "common/base/shell_quote.h"
#include "common/base/string_map.h"
#include "common/base/version.h"
#include "common/format/library_call.h"
#include "reports/analysis/file.h"
#include "reports/export/darshan_log.h"
#include "reports/export/darshan_usage.h"
#include "reports/export/segments.h"
#include "reports/reader/completeness.h"
#include "reports/reader/files.h"
#include "reports/reader/transfer.h"

enum {
    METADATA_SIZE = 1024,
    JOB_TEXT_MAX = 3000,
    COMMAND_MAX = 2000,
    HOST_SIZE = 64,
    BINS_MAX = 200,
    ALL_RANKS = -1,
};

enum layer {
    POSIX,
    MPI_IO,
    LAYERS,
};

/* PyDarshan knows the heat maps by these ids, which are Darshan's hashes of their names. */
static const struct layer_facts {
    enum darshan_module counters, segments;
    void (*put_counters)(struct buffer *bytes, struct usage *usage);
    const char *heat_map;
    uint64_t heat_map_id;
} layers[LAYERS] = {
    {DARSHAN_POSIX, DARSHAN_DXT_POSIX, put_posix_counters, "heatmap:POSIX", 16592106915301738621U},
    {DARSHAN_MPI_IO, DARSHAN_DXT_MPI_IO, put_mpi_io_counters, "heatmap:MPIIO",
     3668870418325792824U},
};

struct name {
    uint64_t id, block_size;
    bool is_the_apps;
    uint64_t ranks[LAYERS], last_place[LAYERS];
    struct usage *own, *shared; /* of the present rank, and of all so far */
};

struct darshan {
    struct exporter *exporter;
    struct darshan_log log;
    struct string_map names, mounts;
    enum layer layer;
    bool has_layer[LAYERS], has_views;
    uint64_t places, place;
    int64_t end, bin_ns, bins;
    int64_t heat[SIDES][BINS_MAX];
    struct buffer heat_maps, scratch;
    struct name **used; /* by the present rank */
    size_t used_count;
};

typedef void call_taker(struct darshan *darshan, const struct event *event, const struct site *site,
                        struct name *name, struct name *new_name);

static const struct site *site_of(const struct event *event)
{
    return record_is_library_call(event->record)
               ? site_find(&event->stream->sites, event->record->call.arguments[LIBRARY_SITE])
               : NULL;
}

static struct name *name_of(struct darshan *darshan, const struct event *event, struct text path)
{
    const struct run *run = darshan->exporter->run;
    struct string_entry *entry = string_map_enter(&darshan->names, path);
    if (entry->value)
        return entry->value;
    uint32_t number = run_file_of(run, event->stream, event->record);
    struct whereabouts where =
        number ? run_file_origin(run, number, &darshan->scratch)
               : run_name_whereabouts(run, event->stream, event->record, &darshan->scratch);
    struct name name = {
        hash_bytes(0, path.data, path.size),
        where.mount && where.mount->block_size ? where.mount->block_size : ASSUMED_BLOCK_SIZE,
        .is_the_apps = where.path.size > 1 && run_path_class(run, where.path) == PATH_APP};
    if (name.is_the_apps && where.mount)
        string_map_enter(&darshan->mounts, text_of(where.mount->point))->value = where.mount->type;
    return entry->value = copy_bytes(&name, sizeof name);
}

static void read_rank(struct darshan *darshan, const struct stream *stream, call_taker *take)
{
    struct exporter *exporter = darshan->exporter;
    struct buffer scratch = {0};
    darshan->place = run_rank_place(exporter->run, stream->rank);
    for (; stream; stream = stream_next_of_rank(exporter->run, stream)) {
        FOR_EACH_EVENT (event, exporter->run, EXPORTED_KINDS, BY_RANK, &exporter->selection->ranks,
                        stream, .progress = exporter->progress) {
            const struct call_record *call = &event->record->call;
            const struct site *site = site_of(event);
            if (!path_is_absolute(call->path) || !usage_counts_call(call, site))
                continue;
            struct row row;
            row_fill(&row, exporter->run, event, &scratch);
            if (!selection_takes(exporter->selection, event->time, row.call, row.path,
                                 row.new_path))
                continue;
            struct name *name = name_of(darshan, event, call->path);
            if (name->is_the_apps)
                take(darshan, event, site, name,
                     path_is_absolute(row.new_path) ? name_of(darshan, event, row.new_path) : NULL);
        }
    }
    buffer_release(&scratch);
}

static void survey_call(struct darshan *darshan, const struct event *event, const struct site *site,
                        struct name *name, struct name *new_name)
{
    enum layer layer = site ? MPI_IO : POSIX;
    struct name *both[] = {name, new_name};
    for (int i = 0; i < 2 && both[i]; i++) {
        both[i]->ranks[layer] += both[i]->last_place[layer] != darshan->place + 1;
        both[i]->last_place[layer] = darshan->place + 1;
    }
    darshan->has_layer[layer] = true;
    darshan->has_views |= site && strcmp(site->function, "MPI_File_set_view") == 0;
    int64_t end = quantity(event->time) + call_span(&event->record->call);
    darshan->end = end > darshan->end ? end : darshan->end;
}

static void survey(struct darshan *darshan)
{
    const struct run *run = darshan->exporter->run;
    const struct stream *stream;
    for (stream = run_stream(run, 0); stream; stream = stream_of_next_rank(run, stream))
        read_rank(darshan, stream, survey_call);
    for (size_t i = 0; (stream = run_stream(run, i)); i++) {
        int64_t end = quantity(run_time(run, stream, stream->last_time));
        darshan->end = end > darshan->end ? end : darshan->end;
    }
    for (darshan->bin_ns = SECOND_NS / 10; darshan->end / darshan->bin_ns >= BINS_MAX;)
        darshan->bin_ns *= 2;
    darshan->bins = darshan->end / darshan->bin_ns + 1;
}

static void put_padded(struct buffer *bytes, const char *text, size_t size)
{
    strncpy(buffer_room(bytes, size), text, size - 1);
    bytes->data[(bytes->size += size) - 1] = '\0';
}

/* Drishti reads lib_ver to learn how the log is laid out. Readers split mounts at white space. */
static void put_job(struct darshan *darshan, struct buffer *bytes)
{
    const struct run *run = darshan->exporter->run;
    uint64_t start = run_start_wall_ns(run), end = start + darshan->end;
    const uint64_t numbers[] = {
        0, start / SECOND_NS, start % SECOND_NS, end / SECOND_NS, end % SECOND_NS, darshan->places,
        0};
    put_bytes(bytes, numbers, sizeof numbers);
    put_padded(bytes, "lib_ver=3.5.0\nwritten_by=lanltrace " LANLTRACE_VERSION "\n", METADATA_SIZE);
    size_t text_at = bytes->size;
    char *command = shell_join(run_job(run)->command);
    put_sentence(bytes, text_of(command));
    free(command);
    bytes->size = bytes->size < text_at + COMMAND_MAX ? bytes->size : text_at + COMMAND_MAX;
    for (size_t i = 0; i < darshan->mounts.count; i++) {
        const struct string_entry *mount = darshan->mounts.entries[i];
        char *type = quote_if_needed(text_of(mount->value)), *point = quote_if_needed(mount->name);
        if (*type != '"' && *point != '"' &&
            bytes->size - text_at + strlen(type) + strlen(point) < JOB_TEXT_MAX)
            put_format(bytes, "\n%s\t%s", type, point);
        free(type);
        free(point);
    }
    put_char(bytes, '\0');
}

static void put_names(struct darshan *darshan, struct outflow *out)
{
    for (size_t i = 0; i < darshan->names.count && outflow_drain(out); i++) {
        const struct string_entry *entry = darshan->names.entries[i];
        const struct name *name = entry->value;
        if (!name->ranks[POSIX] && !name->ranks[MPI_IO])
            continue;
        put_counter(&out->text, (int64_t)name->id);
        put_display_name(&out->text, entry->name);
        put_char(&out->text, '\0');
    }
    for (int layer = 0; layer < LAYERS; layer++) {
        put_counter(&out->text, (int64_t)layers[layer].heat_map_id);
        put_bytes(&out->text, layers[layer].heat_map, strlen(layers[layer].heat_map) + 1);
    }
}

/* A transfer's bytes are spread over the bins that it lasted through. */
static void add_heat(struct darshan *darshan, const struct event *event)
{
    const struct call_record *call = &event->record->call;
    int64_t *heat = darshan->heat[call->transfer == TRANSFER_READ ? READS : WRITES];
    int64_t start = quantity(event->time), span = call_span(call), bytes = quantity(call->bytes);
    int64_t bin = start / darshan->bin_ns, spread = 0;
    for (; bin < (start + span) / darshan->bin_ns; bin++) {
        double part = (double)((bin + 1) * darshan->bin_ns - start) / (double)span;
        int64_t so_far = (int64_t)((double)bytes * part);
        heat[bin] = quantity(heat[bin] + so_far - spread);
        spread = so_far;
    }
    heat[bin] = quantity(heat[bin] + bytes - spread);
}

static struct usage *usage_of(struct darshan *darshan, struct name *name)
{
    if (!name->own) {
        name->own = allocate(sizeof *name->own);
        name->own->block_size = name->block_size;
        ARRAY_APPEND(darshan->used, darshan->used_count, name);
    }
    return name->own;
}

static void count_call(struct darshan *darshan, const struct event *event, const struct site *site,
                       struct name *name, struct name *new_name)
{
    if ((site ? MPI_IO : POSIX) != darshan->layer)
        return;
    darshan->exporter->events++;
    usage_add_call(usage_of(darshan, name), event, site);
    if (call_is_transfer(&event->record->call))
        add_heat(darshan, event);
    if (new_name) {
        usage_of(darshan, new_name)->counts[USE_RENAMES_TO]++;
        new_name->own->renamed_from =
            new_name->own->renamed_from ? new_name->own->renamed_from : name->id;
    }
}

static void put_record(struct darshan *darshan, const struct name *name, int64_t rank,
                       struct usage *usage)
{
    struct outflow *out = &darshan->exporter->out;
    put_counter(&out->text, (int64_t)name->id);
    put_counter(&out->text, rank);
    layers[darshan->layer].put_counters(&out->text, usage);
    outflow_drain(out);
}

static void end_rank(struct darshan *darshan)
{
    for (size_t i = 0; i < darshan->used_count; i++) {
        struct name *name = darshan->used[i];
        if (darshan->places > 1 && name->ranks[darshan->layer] == darshan->places) {
            name->shared = name->shared ? name->shared : allocate(sizeof *name->shared);
            usage_merge(name->shared, name->own, darshan->place);
        } else {
            put_record(darshan, name, (int64_t)darshan->place, name->own);
        }
        usage_destroy(name->own);
        name->own = NULL;
    }
    darshan->used_count = 0;
    struct buffer *bytes = &darshan->heat_maps;
    put_counter(bytes, (int64_t)layers[darshan->layer].heat_map_id);
    put_counter(bytes, (int64_t)darshan->place);
    put_timer(bytes, darshan->bin_ns);
    const int64_t count_and_pointers[3] = {darshan->bins};
    put_bytes(bytes, count_and_pointers, sizeof count_and_pointers);
    for (int side = 0; side < SIDES; side++)
        put_bytes(bytes, darshan->heat[side], darshan->bins * sizeof **darshan->heat);
    memset(darshan->heat, 0, sizeof darshan->heat);
}

static void put_counters(struct darshan *darshan)
{
    const struct run *run = darshan->exporter->run;
    for (const struct stream *stream = run_stream(run, 0); stream;
         stream = stream_of_next_rank(run, stream)) {
        read_rank(darshan, stream, count_call);
        end_rank(darshan);
    }
    for (size_t i = 0; i < darshan->names.count; i++) {
        struct name *name = darshan->names.entries[i]->value;
        if (name->shared)
            put_record(darshan, name, ALL_RANKS, name->shared);
        usage_destroy(name->shared);
        name->shared = NULL;
    }
    darshan_log_end_module(&darshan->log, layers[darshan->layer].counters);
}

static bool takes_segment(struct exporter *exporter, const struct event *event)
{
    struct darshan *darshan = exporter->state;
    struct text path = event->record->call.path;
    return record_is_library_call(event->record) == (darshan->layer == MPI_IO) && path.data &&
           name_of(darshan, event, path)->is_the_apps;
}

static void put_segment_heading(struct exporter *exporter, const struct segment_block *block)
{
    struct buffer *bytes = &exporter->out.text;
    put_counter(bytes, (int64_t)hash_bytes(0, block->path.data, block->path.size));
    put_counter(bytes, (int64_t)run_rank_place(exporter->run, block->stream->rank));
    put_counter(bytes, 0);
    char *host = escape_controls(text_of(block->stream->host->name));
    put_padded(bytes, host, HOST_SIZE);
    free(host);
    put_bytes(bytes, block->counts, sizeof block->counts);
}

/* Under a view, an MPI call's offset counts in the view's units, and is not a place in the file. */
static void put_segment(struct exporter *exporter, const struct segment_block *block,
                        uint64_t number, const struct segment *segment)
{
    (void)block, (void)number;
    const struct darshan *darshan = exporter->state;
    struct buffer *bytes = &exporter->out.text;
    put_counter(bytes, darshan->layer == MPI_IO && darshan->has_views ? -1 : segment->offset);
    put_counter(bytes, segment->length);
    put_timer(bytes, segment->start);
    put_timer(bytes, segment->end);
}

static void put_segments(struct darshan *darshan)
{
    export_segments(darshan->exporter, &(struct segment_format){EXPORTED_KINDS, takes_segment,
                                                                put_segment_heading, put_segment});
    darshan_log_end_module(&darshan->log, layers[darshan->layer].segments);
}

void export_darshan(struct exporter *exporter)
{
    struct outflow *out = &exporter->out;
    struct darshan darshan = {exporter, {.out = out}, .places = run_place_count(exporter->run)};
    exporter->state = &darshan;
    survey(&darshan);
    darshan_log_start(&darshan.log);
    put_job(&darshan, &out->text);
    darshan_log_end_job(&darshan.log);
    put_names(&darshan, out);
    darshan_log_end_names(&darshan.log);
    for (int pass = 0; pass < 2 * LAYERS; pass++)
        if (darshan.has_layer[darshan.layer = pass % LAYERS])
            (pass < LAYERS ? put_counters : put_segments)(&darshan);
    put_bytes(&out->text, darshan.heat_maps.data, darshan.heat_maps.size);
    darshan_log_end_module(&darshan.log, DARSHAN_HEAT_MAP);

    struct completeness completeness;
    completeness_assess(exporter->run, &completeness);
    darshan_log_finish(&darshan.log, completeness.missing.count);
    completeness_release(&completeness);
    string_map_clear(&darshan.names, free);
    string_map_clear(&darshan.mounts, NULL);
    buffer_release(&darshan.heat_maps);
    buffer_release(&darshan.scratch);
    free(darshan.used);
    exporter->state = NULL;
}
