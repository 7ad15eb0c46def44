#include "reports/anonymize/anonymize.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/whole_file.h"
#include "common/format/frame_encoder.h"
#include "common/format/json_file.h"
#include "common/format/run_directory.h"
#include "reports/anonymize/scrub.h"
#include "reports/reader/files.h"
#include "reports/reader/stored_records.h"

#define RECORDS_NAME "all"

struct copy {
    const struct run *run;
    const char *directory;
    struct aliases *aliases;
    struct scrubber *scrubber;
    struct buffer path;
    FILE *frames;
    uint32_t frames_lost; /* so far in this stream */
};

/* The copy leaves out as many sequence numbers as the run did, and so is just as incomplete. */
static void write_frame(void *context, const void *frame, const struct frame_header *header)
{
    struct copy *copy = context;
    struct frame_header renumbered = *header;
    renumbered.sequence += copy->frames_lost;
    char *bytes = copy_bytes(frame, header->size);
    frame_seal(bytes, &renumbered);
    fwrite(bytes, 1, header->size, copy->frames);
    free(bytes);
}

static void copy_stream(struct copy *copy, const struct stream *stream)
{
    const struct world *world = run_world(copy->run, world_of(stream->rank));
    bool is_ours = !*world->origin || strcmp(world->origin, SPAWN_ORIGIN) == 0 ||
                   strcmp(world->origin, RESTART_ORIGIN) == 0;
    struct stream_identity identity = {
        .stream = stream->index + 1,
        .rank = rank_in_world(stream->rank),
        .ranks = world->size,
        .world = world_of(stream->rank),
        .origin = is_ours ? world->origin : alias_of_word(copy->aliases, text_of(world->origin)),
        .host = alias_of_word(copy->aliases, text_of(stream->host->name)),
        .wall_offset = stream->wall_offset};
    struct frame_encoder *encoder = frame_encoder_create(&identity, write_frame, copy);
    struct stored_records records = {
        .run = copy->run,
        .stream = stream,
        .kinds = ~(KIND(RECORD_SENDER) | KIND(RECORD_OUTPUT) | KIND(RECORD_SNAPSHOT))};
    copy->frames_lost = 0;
    for (const struct record *record;
         !ferror(copy->frames) && (record = stored_records_next(&records));) {
        if (records.lost_frames != copy->frames_lost)
            frame_encoder_flush(encoder);
        copy->frames_lost = records.lost_frames;
        frame_encoder_add(encoder, scrub(copy->scrubber, record));
        if (record_is_call(record) && record->call.file < 0)
            scrubber_classify(copy->scrubber,
                              run_name_whereabouts(copy->run, stream, record, &copy->path).path);
    }
    stored_records_release(&records);
    frame_encoder_flush(encoder);
    frame_encoder_destroy(encoder);
}

static int copy_records(struct copy *copy, const struct progress_sink *progress,
                        struct error *error)
{
    char *path =
        format_string("%s/" RUN_RECORDS "/" RECORDS_NAME RUN_FRAMES_SUFFIX, copy->directory);
    copy->frames = fopen(path, "wxe");
    size_t count = run_size(copy->run).streams;
    for (size_t i = 0; copy->frames && i < count; i++) {
        copy_stream(copy, run_stream(copy->run, i));
        progress_tell(progress, i + 1, count);
    }
    for (uint32_t file = 1; file <= run_file_count(copy->run); file++)
        scrubber_classify(copy->scrubber, run_file_origin(copy->run, file, &copy->path).path);
    buffer_release(&copy->path);
    int result = finish_writing(copy->frames, path, error);
    free(path);
    if (result < 0)
        return -1;
    return json_file_save(copy->directory, SET_APART_FILE,
                          json_incref(scrubber_set_apart(copy->scrubber)), error);
}

static void rename_host(struct copy *copy, char name[HOST_NAME_SIZE])
{
    snprintf(name, HOST_NAME_SIZE, "%s", alias_of_word(copy->aliases, text_of(name)));
}

static int copy_clocks(struct copy *copy, const char *source, struct error *error)
{
    size_t count;
    struct clock_sample *samples = clock_samples_load(source, &count, NULL, NULL);
    for (size_t i = 0; i < count; i++) {
        rename_host(copy, samples[i].host);
        rename_host(copy, samples[i].reference_host);
    }
    int result =
        count ? clock_samples_append(copy->directory, RECORDS_NAME, samples, count, error) : 0;
    free(samples);
    return result;
}

static char *path_alias(struct copy *copy, const char *path)
{
    return (char *)alias_of_path(copy->aliases, text_of(path)).data;
}

static int copy_mounts(struct copy *copy, struct error *error)
{
    struct mounts mounts = {0};
    for (size_t i = 0; i < run_mounts(copy->run)->count; i++) {
        const struct mount *mount = &run_mounts(copy->run)->items[i];
        char *type = copy_bytes(mount->type, scrub_type(text_of(mount->type)).size);
        mounts_add(&mounts, path_alias(copy, mount->point), type, mount->block_size);
        free(type);
    }
    int result = mounts_save(&mounts, copy->directory, error);
    mounts_release(&mounts);
    return result;
}

static int copy_job(struct copy *copy, struct error *error)
{
    const struct job *job = run_job(copy->run);
    char **command = NULL;
    size_t count = 0;
    for (char **word = job->command; *word; word++)
        ARRAY_APPEND(command, count, path_alias(copy, *word));
    ARRAY_APPEND(command, count, NULL);
    struct job published = {
        .id = (char *)alias_of_word(copy->aliases, text_of(job->id)),
        .command = command,
        .directory = path_alias(copy, job->directory),
        .host = (char *)alias_of_word(copy->aliases, text_of(job->host)),
        .machine = job->machine,
        .version = job->version,
        .filter = strcmp(job->filter, "default") == 0 ? job->filter : path_alias(copy, job->filter),
        .path_filter = path_alias(copy, job->path_filter),
        .logged_functions = path_alias(copy, job->logged_functions),
        .counted_functions = path_alias(copy, job->counted_functions),
        .sockets = job->sockets,
        .count_uncaptured = job->count_uncaptured,
        .fast_path = job->fast_path,
        .started_wall_ns = job->started_wall_ns,
        .ended_wall_ns = job->ended_wall_ns,
        .wait_status = job->wait_status,
    };
    int result = job_save(&published, copy->directory, error);
    free(command);
    return result;
}

int anonymize_run(const struct run *run, const char *source, const char *directory,
                  struct progress_sink progress, struct error *error)
{
    struct copy copy = {.run = run, .directory = directory, .aliases = aliases_create(error)};
    if (!copy.aliases)
        return -1;
    copy.scrubber = scrubber_create(run, copy.aliases);
    bool failed = run_directory_create(directory, error) < 0 ||
                  copy_records(&copy, &progress, error) < 0 ||
                  copy_clocks(&copy, source, error) < 0 || copy_mounts(&copy, error) < 0 ||
                  copy_job(&copy, error) < 0;
    scrubber_destroy(copy.scrubber);
    aliases_destroy(copy.aliases);
    return failed ? -1 : 0;
}
