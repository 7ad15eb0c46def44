#include "tracer/send/backlog.h"

#include <stdlib.h>
#include <string.h>
#include <uv.h>

#include "common/base/memory.h"
#include "common/format/frame.h"

/* Memory holds [memory_start, end), and the spool [released, spooled). They always meet. */
struct backlog {
    uv_mutex_t lock;
    uv_cond_t release;
    struct spool *spool;
    uint64_t released, spooled, memory_start, end;
    bool ended;
    char memory[BACKLOG_MEMORY + FRAME_SIZE_MAX];
};

struct backlog *backlog_create(struct spool *spool)
{
    struct backlog *backlog = allocate(sizeof *backlog);
    uv_mutex_init(&backlog->lock);
    uv_cond_init(&backlog->release);
    backlog->spool = spool;
    return backlog;
}

void backlog_destroy(struct backlog *backlog)
{
    spool_destroy(backlog->spool);
    uv_cond_destroy(&backlog->release);
    uv_mutex_destroy(&backlog->lock);
    free(backlog);
}

void backlog_assign(struct backlog *backlog, const char *job_id)
{
    uv_mutex_lock(&backlog->lock);
    spool_assign(backlog->spool, job_id);
    uv_mutex_unlock(&backlog->lock);
}

void backlog_mark_settled(struct backlog *backlog)
{
    uv_mutex_lock(&backlog->lock);
    spool_mark_settled(backlog->spool);
    uv_mutex_unlock(&backlog->lock);
}

static char *memory_at(struct backlog *backlog, uint64_t position)
{
    return backlog->memory + (position - backlog->memory_start);
}

static int secure(struct backlog *backlog, struct error *error)
{
    uint64_t from = backlog->spooled;
    if (from < backlog->end && spool_append(backlog->spool, from, memory_at(backlog, from),
                                            backlog->end - from, backlog->ended, error) < 0)
        return -1;
    backlog->spooled = backlog->end;
    return 0;
}

const char *backlog_secure(struct backlog *backlog, struct error *error)
{
    uv_mutex_lock(&backlog->lock);
    const char *path = secure(backlog, error) < 0 ? NULL : spool_path(backlog->spool);
    uv_mutex_unlock(&backlog->lock);
    return path;
}

static bool fits(const struct backlog *backlog, size_t size, bool last)
{
    return backlog->end - backlog->memory_start + size <=
           (last ? sizeof backlog->memory : BACKLOG_MEMORY);
}

static int make_room(struct backlog *backlog, size_t size, bool last, struct error *error)
{
    if (!fits(backlog, size, last) && backlog->memory_start < backlog->released) {
        memmove(backlog->memory, memory_at(backlog, backlog->released),
                backlog->end - backlog->released);
        backlog->memory_start = backlog->released;
    }
    if (fits(backlog, size, last))
        return 0;
    if (secure(backlog, error) < 0)
        return -1;
    backlog->memory_start = backlog->end;
    return 0;
}

int backlog_add(struct backlog *backlog, const void *frame, size_t size, bool last,
                struct error *error)
{
    uv_mutex_lock(&backlog->lock);
    backlog->ended = last;
    int result = make_room(backlog, size, last, error);
    if (result == 0) {
        memcpy(memory_at(backlog, backlog->end), frame, size);
        backlog->end += size;
    }
    uv_mutex_unlock(&backlog->lock);
    return result;
}

static uint64_t read_locked(struct backlog *backlog, const uint64_t *field)
{
    uv_mutex_lock(&backlog->lock);
    uint64_t value = *field;
    uv_mutex_unlock(&backlog->lock);
    return value;
}

uint64_t backlog_end(struct backlog *backlog)
{
    return read_locked(backlog, &backlog->end);
}

uint64_t backlog_released(struct backlog *backlog)
{
    return read_locked(backlog, &backlog->released);
}

static size_t read_memory(struct backlog *backlog, uint64_t position, char *buffer, size_t capacity)
{
    const char *frames = memory_at(backlog, position);
    size_t available = backlog->end - position, size = 0;
    struct frame_header header;
    while (size < available &&
           frame_read_header(frames + size, available - size, &header) == FRAME_INTACT &&
           size + header.size <= capacity)
        size += header.size;
    memcpy(buffer, frames, size);
    return size;
}

size_t backlog_read(struct backlog *backlog, uint64_t *position, char *buffer, size_t capacity)
{
    uv_mutex_lock(&backlog->lock);
    if (*position < backlog->released)
        *position = backlog->released;
    size_t size = 0;
    while (!size && *position < backlog->memory_start) {
        size = spool_read(backlog->spool, position, buffer, capacity);
        if (!size && *position > backlog->memory_start)
            *position = backlog->memory_start;
    }
    if (!size)
        size = read_memory(backlog, *position, buffer, capacity);
    uv_mutex_unlock(&backlog->lock);
    return size;
}

void backlog_release(struct backlog *backlog, uint64_t position)
{
    uv_mutex_lock(&backlog->lock);
    if (position > backlog->released && position <= backlog->end) {
        backlog->released = position;
        if (backlog->spooled < position)
            backlog->spooled = position;
        if (position == backlog->end)
            backlog->memory_start = position;
        spool_release(backlog->spool, position);
        uv_cond_signal(&backlog->release);
    }
    uv_mutex_unlock(&backlog->lock);
}

bool backlog_await_release(struct backlog *backlog, uint64_t position, int64_t timeout_ns)
{
    uv_mutex_lock(&backlog->lock);
    while (backlog->released <= position &&
           uv_cond_timedwait(&backlog->release, &backlog->lock, timeout_ns) == 0)
        continue;
    bool released = backlog->released > position;
    uv_mutex_unlock(&backlog->lock);
    return released;
}
