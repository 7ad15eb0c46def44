/* A job file for fio, and an I/O log of version 3 for each rank. All paths are relative, and their
 * letters are ours: fio splits a name at spaces and colons, and a run may be a stranger's. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/base/path_resolve.h"
#include "common/base/string_map.h"
#include "filters/syscall.h"
#include "reports/export/exporter.h"
#include "reports/reader/files.h"
#include "reports/reader/transfer.h"

#define DATA_DIRECTORY "data"

enum {
    NAME_LETTERS_MAX = 48,
    LINE_SIZE_MAX = 3000,
    BLOCK_SIZE = 4096,
    SIZE_BITS = 4, /* inputs are rounded up to these, so that few jobs can make them all */
};

struct data_file {
    char *name; /* NULL if it is not the app's */
    int64_t input_size;
    /* Of the rank that used it last. */
    uint64_t rank;
    bool is_added, is_open;
    int64_t flags, position, written; /* the last from the start, with no gap */
};

struct fio {
    struct exporter *exporter;
    struct string_map files;
    struct buffer jobs, scratch;
    uint64_t place;
    struct outflow log;   /* its file is NULL until the rank's first line */
    int64_t common_flags; /* of all the rank's transfers */
    int64_t first_time;   /* fio does not wait before a log's first line */
    int failure;
};

static char *choose_name(size_t number, struct text path)
{
    struct text last = path_split(path).name;
    char *name =
        format_string(DATA_DIRECTORY "/%zu-%.*s", number,
                      last.size < NAME_LETTERS_MAX ? (int)last.size : NAME_LETTERS_MAX, last.data);
    for (char *at = strchr(name, '-'); *at; at++)
        *at = isalnum((unsigned char)*at) || strchr("._-", *at) ? *at : '_';
    return name;
}

static struct data_file *file_of(struct fio *fio, const struct row *row)
{
    const struct run *run = fio->exporter->run;
    const int64_t key[] = {0, row->file};
    if (row->file == UNKNOWN && !path_is_absolute(row->path))
        return NULL;
    struct string_entry *entry = string_map_enter(
        &fio->files, row->file == UNKNOWN ? row->path : (struct text){(char *)key, sizeof key});
    if (!entry->value) {
        struct text path =
            row->file == UNKNOWN ? row->path : run_file_origin(run, row->file, &fio->scratch).path;
        struct data_file file = {.name = run_path_class(run, path) == PATH_APP
                                             ? choose_name(entry->index + 1, path)
                                             : NULL};
        entry->value = copy_bytes(&file, sizeof file);
    }
    struct data_file *file = entry->value;
    if (file->rank != fio->place + 1)
        *file = (struct data_file){file->name, file->input_size, .rank = fio->place + 1};
    return file->name ? file : NULL;
}

static FILE *create(struct fio *fio, const char *name)
{
    char *path = format_string("%s/%s", fio->exporter->directory, name);
    FILE *file = fopen(path, "wxe");
    fio->failure = file || fio->failure ? fio->failure : errno;
    free(path);
    return file;
}

static void end_file(struct fio *fio, struct outflow *out)
{
    int failure = outflow_end(out) < 0 ? errno : 0;
    failure = fclose(out->file) != 0 && !failure ? errno : failure;
    fio->failure = fio->failure ? fio->failure : failure;
    *out = (struct outflow){0};
}

static void put_line(struct fio *fio, int64_t time, const struct data_file *file,
                     const char *action)
{
    struct buffer *text = &fio->log.text;
    put_unsigned(text, quantity(time) / 1000);
    put_char(text, ' ');
    put_string(text, file->name);
    put_char(text, ' ');
    put_string(text, action);
}

static void put_request(struct fio *fio, int64_t time, struct data_file *file, const char *action,
                        int64_t offset, int64_t size)
{
    struct buffer *text = &fio->log.text;
    if (!fio->log.file) {
        char name[48];
        snprintf(name, sizeof name, "rank-%" PRIu64 ".iolog", fio->place);
        if (!(fio->log.file = create(fio, name)))
            return;
        put_string(text, "fio version 3 iolog\n");
        fio->first_time = quantity(time);
    }
    if (!file->is_added)
        put_line(fio, time, file, "add\n");
    if (!file->is_open)
        put_line(fio, time, file, "open\n");
    file->is_added = file->is_open = true;
    put_line(fio, time, file, action);
    put_signed(text, offset);
    put_char(text, ' ');
    put_signed(text, size);
    put_char(text, '\n');
    fio->exporter->events++;
    outflow_drain(&fio->log);
}

static void put_transfer(struct fio *fio, const struct event *event, struct data_file *file)
{
    const struct call_record *call = &event->record->call;
    int64_t offset = call->offset == UNKNOWN ? file->position : quantity(call->offset);
    int64_t size = call->bytes < INT32_MAX ? call->bytes : INT32_MAX;
    bool reads = call->transfer == TRANSFER_READ;
    /* A direct read may end short at the end of a file, but must ask for whole blocks. */
    if (reads && file->flags & STORED_O_DIRECT && size < call_size_asked(call))
        size = (size + BLOCK_SIZE - 1) / BLOCK_SIZE * BLOCK_SIZE;
    put_request(fio, event->time, file, reads ? "read " : "write ", offset, size);
    file->position = quantity(offset + size);
    fio->common_flags &= file->flags;
    if (file->position <= file->written)
        return;
    /* No order holds between ranks, so all that one has not written itself must be there first. */
    if (reads && file->position > file->input_size)
        file->input_size = file->position;
    if (!reads && offset <= file->written)
        file->written = file->position;
}

static void take_call(struct fio *fio, const struct event *event)
{
    const struct call_record *call = &event->record->call;
    int role = syscall_row(call->number)->role;
    bool moves = call_is_finished_transfer(call) && call->bytes > 0;
    bool syncs = call->number == SYSCALL_fsync || call->number == SYSCALL_fdatasync;
    if (call_failed(call) || !(moves || syncs || role == ROLE_OPEN || role == ROLE_CLOSE))
        return;
    struct row row;
    row_fill(&row, fio->exporter->run, event, NULL);
    struct data_file *file = file_of(fio, &row);
    if (file && role == ROLE_OPEN)
        file->flags = call_open_flags(call);
    if (!file ||
        !selection_takes(fio->exporter->selection, event->time, row.call, row.path, row.new_path))
        return;
    if (moves) {
        put_transfer(fio, event, file);
    } else if (syncs && file->is_added) { /* never a directory */
        put_request(fio, event->time, file, call->number == SYSCALL_fsync ? "sync " : "datasync ",
                    0, 0);
    } else if (role == ROLE_CLOSE && file->is_open) {
        put_line(fio, event->time, file, "close\n");
        file->is_open = false;
    }
}

static void put_rank(struct fio *fio, const struct stream *stream)
{
    const struct exporter *exporter = fio->exporter;
    fio->place = run_rank_place(exporter->run, stream->rank);
    fio->common_flags = -1;
    for (; stream; stream = stream_next_of_rank(exporter->run, stream)) {
        FOR_EACH_EVENT (event, exporter->run, KIND(RECORD_CALL), BY_RANK,
                        &exporter->selection->ranks, stream, .progress = exporter->progress)
            take_call(fio, event);
    }
    if (!fio->log.file)
        return;
    end_file(fio, &fio->log);
    bool is_first = !fio->jobs.size;
    int64_t flags = fio->common_flags;
    put_format(&fio->jobs,
               "\n[rank-%" PRIu64 "]\nread_iolog=rank-%" PRIu64 ".iolog\nstartdelay=%" PRId64
               "ms\n%s%s%s",
               fio->place, fio->place, fio->first_time / 1000000, is_first ? "stonewall\n" : "",
               flags & STORED_O_DIRECT ? "direct=1\n" : "",
               (flags & O_SYNC) == O_SYNC ? "sync=1\n"
               : flags & O_DSYNC          ? "sync=dsync\n"
                                          : "");
}

static int by_input_size(const void *left, const void *right)
{
    const struct data_file *a = *(struct data_file *const *)left,
                           *b = *(struct data_file *const *)right;
    return a->input_size != b->input_size ? COMPARE(a->input_size, b->input_size)
                                          : strcmp(a->name, b->name);
}

static int64_t rounded_up(int64_t size)
{
    int64_t unit = BLOCK_SIZE;
    while (size / unit >= 1 << SIZE_BITS)
        unit *= 2;
    return (size + unit - 1) / unit * unit;
}

static void put_input_jobs(struct fio *fio, struct buffer *text)
{
    struct data_file **inputs = NULL;
    size_t count = 0;
    for (size_t i = 0; i < fio->files.count; i++) {
        struct data_file *file = fio->files.entries[i]->value;
        if ((file->input_size = rounded_up(file->input_size)))
            ARRAY_APPEND(inputs, count, file);
    }
    if (count)
        qsort(inputs, count, sizeof(struct data_file *), by_input_size);
    for (size_t i = 0, jobs = 0; i < count;) {
        int64_t size = inputs[i]->input_size;
        put_format(text, "\n[inputs-%zu]\nrw=read\ncreate_only=1\nfilesize=%" PRId64 "\nfilename=",
                   ++jobs, size);
        for (size_t start = text->size;
             i < count && inputs[i]->input_size == size && text->size - start < LINE_SIZE_MAX; i++)
            put_format(text, "%s:", inputs[i]->name);
        text->data[text->size - 1] = '\n';
    }
    free(inputs);
}

static void put_job_file(struct fio *fio)
{
    struct outflow out = {.file = create(fio, "job.fio")};
    if (!out.file)
        return;
    put_string(&out.text,
               "# Written by lanltrace. Run it in this directory: fio job.fio\n"
               "# It holds each rank's reads, writes and syncs, with their offsets and times.\n"
               "# It cannot hold\n#   " FIO_LIMITS ".\n");
    put_missing_as_comments(fio->exporter->run, &out.text);
    put_string(&out.text, "\n[global]\nioengine=psync\ninvalidate=0\nfadvise_hint=0\n");
    put_input_jobs(fio, &out.text);
    put_bytes(&out.text, fio->jobs.data, fio->jobs.size);
    end_file(fio, &out);
}

static void destroy_file(void *file)
{
    free(((struct data_file *)file)->name);
    free(file);
}

void export_fio(struct exporter *exporter)
{
    struct fio fio = {.exporter = exporter};
    char *data = format_string("%s/" DATA_DIRECTORY, exporter->directory);
    fio.failure = mkdir(data, 0777) < 0 ? errno : 0;
    free(data);
    for (const struct stream *stream = run_stream(exporter->run, 0); stream && !fio.failure;
         stream = stream_of_next_rank(exporter->run, stream))
        put_rank(&fio, stream);
    if (!fio.failure)
        put_job_file(&fio);
    exporter->out.failure = fio.failure;
    string_map_clear(&fio.files, destroy_file);
    buffer_release(&fio.jobs);
    buffer_release(&fio.scratch);
}
