#include "tracer/events/output_copy.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/launch/proc.h"
#include "tracer/inspect/app_memory.h"

enum {
    APP_MEMORY = -1, /* in place of a source file */
    PIECE_SIZE = 64 * 1024,
};

void output_flush(struct observer *observer)
{
    struct pending_output *output = &observer->output;
    output->record.output.bytes = (struct text){output->bytes, output->size};
    if (output->size)
        journal_add(observer->journal, &output->record);
    output->size = 0;
}

/* Returns where the next bytes go, and lowers *size to what fits there. */
static char *make_room(struct observer *observer, const struct actor *actor, uint64_t *size)
{
    struct pending_output *output = &observer->output;
    if (output->size == sizeof output->bytes || output->record.process != actor->account->number)
        output_flush(observer);
    if (!output->size) /* time 0 takes the time of the record before it */
        output->record = account_record(actor->account, RECORD_OUTPUT, actor->tid, 0);
    if (*size > sizeof output->bytes - output->size)
        *size = sizeof output->bytes - output->size;
    return output->bytes + output->size;
}

void output_add(struct observer *observer, const struct actor *actor, struct text bytes)
{
    for (uint64_t size; (size = bytes.size); bytes = text_from(bytes, size)) {
        char *room = make_room(observer, actor, &size);
        memcpy(room, bytes.data, size);
        observer->output.size += size;
    }
}

static bool copy_range(struct observer *observer, const struct actor *actor, int source,
                       uint64_t start, uint64_t size)
{
    char piece[PIECE_SIZE];
    for (uint64_t done = 0, wanted; done < size; done += wanted) {
        wanted = size - done < sizeof piece ? size - done : sizeof piece;
        if (source == APP_MEMORY ? !app_memory_read(actor->tid, start + done, piece, wanted)
                                 : pread(source, piece, wanted, start + done) != (ssize_t)wanted)
            return false;
        output_add(observer, actor, (struct text){piece, wanted});
    }
    return true;
}

static bool copy_vector(struct observer *observer, const struct actor *actor)
{
    const struct raw_call *raw = &actor->raw;
    struct iovec vector[IOVEC_MAX];
    if (!app_memory_read_iovec(actor->tid, raw->arguments[1], raw->arguments[2], vector))
        return false;
    uint64_t left = raw->result;
    for (uint64_t i = 0; left > 0 && i < raw->arguments[2]; i++) {
        uint64_t size = vector[i].iov_len < left ? vector[i].iov_len : left;
        if (!copy_range(observer, actor, APP_MEMORY, (uint64_t)vector[i].iov_base, size))
            return false;
        left -= size;
    }
    return true;
}

/* The bytes never passed through the app, so they are read again from where they came. */
static bool copy_source_file(struct observer *observer, const struct actor *actor)
{
    const struct call_record *read_half = &actor->call.entries[0].record.call;
    if (read_half->offset == UNKNOWN)
        return false;
    char path[PROC_PATH_SIZE];
    int source = open(proc_path(path, actor->tid, "fd/%d", (int)read_half->fd),
                      O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (source < 0)
        return false;
    bool copied = copy_range(observer, actor, source, read_half->offset, actor->raw.result);
    close(source);
    return copied;
}

static bool copy_written_bytes(struct observer *observer, const struct actor *actor)
{
    const struct raw_call *raw = &actor->raw;
    const struct syscall *row = syscall_row(raw->number);
    if (row->role == ROLE_COPY)
        return copy_source_file(observer, actor);
    if (row->arguments[1] == ARG_IOVEC)
        return copy_vector(observer, actor);
    return copy_range(observer, actor, APP_MEMORY, raw->arguments[1], raw->result);
}

void output_copy(struct observer *observer, struct actor *actor)
{
    const struct raw_call *raw = &actor->raw;
    if (raw->outcome.data && syscall_row(raw->number)->role == ROLE_WRITE) {
        output_add(observer, actor, raw->outcome);
        return;
    }
    if (!raw->stopped || !copy_written_bytes(observer, actor))
        blind_spots_note(&observer->blind_spots, actor->account, NOTE_OUTPUT_MISSED,
                         text_of(actor->account->program));
    output_flush(observer);
}
