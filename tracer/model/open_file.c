#include "tracer/model/open_file.h"

#include <fcntl.h>
#include <stdlib.h>

#include "common/base/memory.h"

struct open_file *open_file_create(struct text name, int flags)
{
    struct open_file *file = reallocate(NULL, sizeof *file + name.size);
    *file = (struct open_file){
        .references = 1,
        .appends = flags & O_APPEND,
        .read_only = (flags & O_ACCMODE) == O_RDONLY,
    };
    if (name.data)
        file->name = (struct text){memcpy(file + 1, name.data, name.size), name.size};
    return file;
}

void open_file_release(struct open_file *file)
{
    if (file && --file->references == 0)
        free(file);
}

enum fd_hint open_file_hint(const struct open_file *file)
{
    if (open_file_is_watched(file))
        return HINT_STOP;
    if (file->kind == FILE_DEVICE)
        return HINT_DEVICE;
    if (file->kind >= FILE_STREAM)
        return HINT_QUIET;
    if (file->foreign)
        return HINT_ASK_AROUND;
    if (file->appends)
        return HINT_ASK_AFTER;
    return file->kind == FILE_UNTRIED || file->position == UNKNOWN ? HINT_ASK_ONCE : HINT_QUIET;
}

int64_t open_file_begin_move(struct open_file *file)
{
    if (file->movers++ > 0)
        file->raced = true;
    bool predictable = file->kind == FILE_SEEKABLE && !file->appends && !file->foreign;
    return predictable && !file->raced ? file->position : UNKNOWN;
}

/* Returns whether another call overlapped this one. */
static bool end_move(struct open_file *file)
{
    bool raced = file->raced;
    if (--file->movers == 0)
        file->raced = false;
    return raced;
}

int64_t open_file_end_transfer(struct open_file *file, int64_t bytes, bool appended,
                               struct asked_positions asked)
{
    bool raced = end_move(file);
    if (file->kind == FILE_UNTRIED && asked.after != UNKNOWN) {
        if (asked.after < 0)
            file->kind = FILE_STREAM;
        else if (bytes > 0 && asked.after >= bytes)
            file->kind = FILE_SEEKABLE;
        else if (bytes > 0 && !raced)
            file->kind = FILE_DEVICE;
    }
    if (file->kind > FILE_SEEKABLE)
        return UNKNOWN;

    if (asked.after >= bytes && !raced) {
        int64_t before = asked.before == UNKNOWN ? file->position : asked.before;
        int64_t offset = asked.after - bytes;
        bool moved_by_others = file->foreign && !appended && before != offset;
        file->position = asked.after;
        return moved_by_others || (appended && bytes == 0) ? UNKNOWN : offset;
    }
    int64_t offset = file->position;
    if (appended || file->foreign || offset == UNKNOWN ||
        __builtin_add_overflow(offset, bytes, &file->position)) {
        file->position = UNKNOWN;
        return UNKNOWN;
    }
    /* Racing transfers leave the sum of their sizes, in an order that cannot be known. */
    return raced || file->kind == FILE_UNTRIED ? UNKNOWN : offset;
}

void open_file_end_seek(struct open_file *file, int64_t result)
{
    bool raced = end_move(file);
    if (result >= 0)
        file->position = raced ? UNKNOWN : result;
}

void open_file_abandon_move(struct open_file *file)
{
    end_move(file);
    file->position = UNKNOWN;
}
