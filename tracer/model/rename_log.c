#include "tracer/model/rename_log.h"

#include "common/base/path_resolve.h"

static struct text text_in(const struct buffer *buffer)
{
    return (struct text){buffer->data, buffer->size};
}

static void replace(struct buffer *buffer, struct text text)
{
    buffer->size = 0;
    put_bytes(buffer, text.data, text.size);
}

void rename_log_add(struct rename_log *log, struct text from, struct text to)
{
    replace(&log->renames[log->count % RENAMES_KEPT].from, from);
    replace(&log->renames[log->count++ % RENAMES_KEPT].to, to);
}

struct text rename_log_follow(struct rename_log *log, uint64_t since, struct text path)
{
    uint64_t first = log->count - since > RENAMES_KEPT ? log->count - RENAMES_KEPT : since;
    for (uint64_t i = first; i < log->count; i++) {
        struct text rest = path_within(text_in(&log->renames[i % RENAMES_KEPT].from), path);
        if (!rest.data)
            continue;
        struct buffer *moved = &log->moved[path.data == log->moved[0].data];
        replace(moved, text_in(&log->renames[i % RENAMES_KEPT].to));
        put_bytes(moved, rest.data, rest.size > 1 ? rest.size : 0);
        path = text_in(moved);
    }
    return path;
}

void rename_log_release(struct rename_log *log)
{
    for (int i = 0; i < RENAMES_KEPT; i++) {
        buffer_release(&log->renames[i].from);
        buffer_release(&log->renames[i].to);
    }
    buffer_release(&log->moved[0]);
    buffer_release(&log->moved[1]);
}
