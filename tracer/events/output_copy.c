#include "tracer/events/output_copy.h"

#include <fcntl.h>
#include <unistd.h>

#include "tracer/inspect/app_memory.h"
#include "tracer/inspect/proc.h"

enum {
    APP_MEMORY = -1 /* in place of a source file */
};

static bool copy_range(struct observer *observer, const struct actor *actor, int source,
                       uint64_t start, uint64_t size)
{
    char piece[RECORD_TEXT_MAX];
    struct record record =
        account_record(actor->account, RECORD_OUTPUT, actor->tid, actor->raw.end);
    for (uint64_t done = 0; done < size; done += record.output.bytes.size) {
        size_t wanted = size - done < sizeof piece ? size - done : sizeof piece;
        if (source == APP_MEMORY ? !app_memory_read(actor->tid, start + done, piece, wanted)
                                 : pread(source, piece, wanted, start + done) != (ssize_t)wanted)
            return false;
        record.output.bytes = (struct text){piece, wanted};
        journal_add(observer->journal, &record);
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
    if (!actor->raw.stopped || !copy_written_bytes(observer, actor))
        blind_spots_note(&observer->blind_spots, actor->account, NOTE_OUTPUT_MISSED,
                         text_of(actor->account->program));
}
