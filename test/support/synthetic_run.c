#include "test/support/synthetic_run.h"

#include <err.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/whole_file.h"
#include "common/format/run_directory.h"
#include "filters/syscall.h"

static void replace(char **string, const char *value)
{
    free(*string);
    *string = copy_string(value);
}

static char *make_temporary_directory(void)
{
    char *path = format_string("%s/synthetic-XXXXXX", getenv("TMPDIR") ?: "/tmp");
    if (!mkdtemp(path))
        err(1, "%s", path);
    return path;
}

struct synthetic_run *synthetic_run_create(const char *directory)
{
    struct synthetic_run *run = allocate(sizeof *run);
    run->directory = directory ? copy_string(directory) : make_temporary_directory();
    struct error error;
    if (run_directory_create(run->directory, &error) < 0)
        errx(1, "%s", error.text);
    run->job = job_create((char *[]){"./app", "a b", NULL},
                          &(struct capture_settings){.count_uncaptured = true, .fast_path = true});
    replace(&run->job->directory, "/scratch");
    replace(&run->job->host, "login1");
    replace(&run->job->version, "0.1.0");
    run->job->started_wall_ns = SYNTHETIC_DATE;
    run->job->ended_wall_ns = SYNTHETIC_DATE + 2 * SECOND_NS;
    return run;
}

void synthetic_run_save_frames(const struct synthetic_run *run, const char *name, size_t first,
                               size_t count)
{
    char *path = format_string("%s/" RUN_RECORDS "/%s" RUN_FRAMES_SUFFIX, run->directory, name);
    FILE *file = fopen(path, "w");
    if (!file)
        err(1, "%s", path);
    for (size_t i = first; i < first + count; i++)
        fwrite(run->frames[i].data, 1, run->frames[i].size, file);
    if (ferror(file) || fclose(file) != 0)
        err(1, "%s", path);
    free(path);
}

void synthetic_run_save(const struct synthetic_run *run)
{
    struct error error;
    if (job_save(run->job, run->directory, &error) < 0)
        errx(1, "%s", error.text);
    synthetic_run_save_frames(run, "all", 0, run->frame_count);
}

void synthetic_run_destroy(struct synthetic_run *run)
{
    for (size_t i = 0; i < run->frame_count; i++)
        free((char *)run->frames[i].data);
    free(run->frames);
    job_destroy(run->job);
    free(run->directory);
    free(run);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

void synthetic_run_remove(struct synthetic_run *run)
{
    if (nftw(run->directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS) != 0)
        err(1, "%s", run->directory);
    synthetic_run_destroy(run);
}

char *synthetic_run_read(const struct synthetic_run *run, const char *name)
{
    char *path = format_string("%s/%s", run->directory, name);
    char *contents = read_whole_file(path, &(size_t){0});
    free(path);
    return contents;
}

static void keep_frame(void *context, const void *frame, const struct frame_header *header)
{
    struct synthetic_run *run = context;
    ARRAY_APPEND(run->frames, run->frame_count,
                 (struct text){copy_bytes(frame, header->size), header->size});
}

struct synthetic_stream synthetic_stream_start(struct synthetic_run *run, uint32_t rank,
                                               uint32_t ranks, const char *host,
                                               int64_t clock_ahead)
{
    struct stream_identity identity = {
        ++run->stream_count, rank, ranks, host, SYNTHETIC_WALL_OFFSET - clock_ahead, 0, NULL};
    struct synthetic_stream stream = {.encoder = frame_encoder_create(&identity, keep_frame, run),
                                      .time = SYNTHETIC_START + clock_ahead};
    synthetic_fork(&stream, 1, 100 + rank);
    return stream;
}

void synthetic_fork(struct synthetic_stream *stream, int64_t process, int64_t pid)
{
    struct record start = {.kind = RECORD_PROCESS_START, .process_start = {stream->process}};
    stream->process = process;
    stream->pid = stream->tid = pid;
    synthetic_add(stream, start);
}

void synthetic_add(struct synthetic_stream *stream, struct record record)
{
    if (!record_is_call(&record) || !(record.call.flags & CALL_CONTINUES))
        stream->time += 1000;
    record.time = stream->time;
    record.process = stream->process;
    record.pid = stream->pid;
    record.tid = stream->tid;
    frame_encoder_add(stream->encoder, &record);
}

void synthetic_exit(struct synthetic_stream *stream, int wait_status)
{
    synthetic_add(stream, (struct record){.kind = RECORD_PROCESS_END,
                                          .process_end = {wait_status, 250 * MILLISECOND_NS,
                                                          50 * MILLISECOND_NS, 4 << 20}});
}

void synthetic_stream_end(struct synthetic_stream *stream)
{
    synthetic_exit(stream, 0);
    stream->process = stream->pid = stream->tid = 0;
    synthetic_add(stream, (struct record){.kind = RECORD_STREAM_END});
    synthetic_stream_cut(stream);
}

void synthetic_stream_cut(struct synthetic_stream *stream)
{
    frame_encoder_flush(stream->encoder);
    frame_encoder_destroy(stream->encoder);
    stream->encoder = NULL;
}

int syscall_number(const char *name)
{
    for (int number = 0; number < SYSCALL_LIMIT; number++)
        if (strcmp(syscall_row(number)->name, name) == 0)
            return number;
    return -1;
}

struct record synthetic_call(const char *name, int64_t result)
{
    int number = syscall_number(name);
    if (number < 0)
        errx(1, "no call is named %s", name);
    return (struct record){
        .kind = RECORD_CALL,
        .call = {
            .number = number, .duration = 2000, .result = result, .fd = -1, .offset = UNKNOWN}};
}

struct record synthetic_transfer(const char *name, const char *path, int64_t offset, int64_t bytes)
{
    struct record record = synthetic_call(name, bytes);
    struct call_record *call = &record.call;
    call->transfer = syscall_row(call->number)->role == ROLE_WRITE ? TRANSFER_WRITE : TRANSFER_READ;
    call->fd = call->arguments[0] = 3;
    call->arguments[1] = 1;
    call->bytes = call->arguments[2] = bytes;
    call->path = text_of(path);
    call->offset = offset;
    return record;
}
