#include "tracer/stacks/python_frames.h"

#include <limits.h>
#include <stdlib.h>

#include "common/base/buffer.h"
#include "common/base/memory.h"
#include "tracer/stacks/python_lines.h"

enum {
    LINKS_MAX = 1 << 16, /* a list that is being changed may lead round in a circle */
    PTHREAD_SIZE =
        1024, /* the C library keeps a thread's id this near the start of its structure */
    LINE_TABLE_MAX = 1 << 20,
    OWNED_BY_C = 3, /* or higher: a frame that only marks where the C loop was entered */
    /* Of strings and bytes. */
    LENGTH_AT = 16,
    STATE_AT = 32,
    BYTES_AT = 32,
    STATE_IS_COMPACT = 1 << 5,
    STATE_IS_ASCII = 1 << 6,
};

struct reader {
    struct address_space *space;
    const struct python_layout *layout;
};

/* 0 if it cannot be read. */
static uint64_t number_at(const struct reader *reader, uint64_t address, size_t size)
{
    uint64_t value = 0;
    return address_space_read(reader->space, address, &value, size) ? value : 0;
}

static uint64_t word_at(const struct reader *reader, uint64_t address)
{
    return number_at(reader, address, sizeof address);
}

/* A lone surrogate stands for a byte of a file name that was not UTF-8. */
static void put_character(struct buffer *out, uint32_t code)
{
    bool is_byte = code < 0x80 || (code >= 0xdc80 && code <= 0xdcff);
    int more = is_byte ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    put_char(out, (char)((more ? 0xff80 >> more : 0) | code >> 6 * more));
    while (more-- > 0)
        put_char(out, (char)(0x80 | (code >> 6 * more & 0x3f)));
}

/* NULL unless it looks like a string. */
static char *read_string(const struct reader *reader, uint64_t object)
{
    uint64_t length = word_at(reader, object + LENGTH_AT);
    uint64_t state = number_at(reader, object + STATE_AT, 1), width = state >> 2 & 7;
    if (!length || length > PATH_MAX || !(state & STATE_IS_COMPACT) || !width || width > 4)
        return NULL;
    bool is_old = reader->layout->minor < 12;
    uint64_t start = object + (state & STATE_IS_ASCII ? (is_old ? 48 : 40) : (is_old ? 72 : 56));
    struct buffer text = {0};
    for (uint64_t i = 0; i < length; i++)
        put_character(&text, (uint32_t)number_at(reader, start + i * width, width));
    return buffer_take_string(&text);
}

static int read_line(const struct reader *reader, uint64_t frame, uint64_t code)
{
    const struct python_layout *layout = reader->layout;
    uint64_t place = word_at(reader, frame + layout->frame_place);
    int64_t offset = layout->minor >= 11 ? (int64_t)(place - code - layout->code_instructions)
                                         : (int64_t)(int32_t)place * (layout->minor == 10 ? 2 : 1);
    uint64_t table = word_at(reader, code + layout->code_lines);
    uint64_t size = word_at(reader, table + LENGTH_AT) % LINE_TABLE_MAX;
    char *bytes = allocate(size);
    int first_line = (int)number_at(reader, code + layout->code_first_line, sizeof first_line);
    int line = address_space_read(reader->space, table + BYTES_AT, bytes, size)
                   ? python_line_at(layout->minor, (struct text){bytes, size}, first_line, offset)
                   : 0;
    free(bytes);
    return line;
}

/* Python's own note of a thread's id is missing in old versions, and stale after a fork in some. */
static bool is_pthread_of(const struct reader *reader, uint64_t pthread, pid_t tid)
{
    for (uint64_t at = 0; pthread && at < PTHREAD_SIZE; at += sizeof tid)
        if (number_at(reader, pthread + at, sizeof tid) == (uint64_t)tid)
            return true;
    return false;
}

static uint64_t innermost_frame(const struct reader *reader, uint64_t state, pid_t tid)
{
    const struct python_layout *layout = reader->layout;
    int links = 0;
    for (uint64_t interpreter = word_at(reader, state + layout->runtime_interpreters);
         interpreter && links++ < LINKS_MAX;
         interpreter = word_at(reader, interpreter + layout->interpreter_next)) {
        for (uint64_t thread = word_at(reader, interpreter + layout->interpreter_threads);
             thread && links++ < LINKS_MAX;
             thread = word_at(reader, thread + layout->thread_next)) {
            uint64_t frame = word_at(reader, thread + layout->thread_frame);
            if (frame && layout->cframe_frame >= 0)
                frame = word_at(reader, frame + layout->cframe_frame);
            if (frame && is_pthread_of(reader, word_at(reader, thread + layout->thread_id), tid))
                return frame;
        }
    }
    return 0;
}

static uint64_t code_of(const struct reader *reader, uint64_t frame)
{
    return word_at(reader, frame + reader->layout->frame_code) & ~(uint64_t)PYTHON_POINTER_TAGS;
}

static bool add_frame(struct script_frames *frames, const struct reader *reader, uint64_t frame,
                      uint32_t host)
{
    const struct python_layout *layout = reader->layout;
    uint64_t code = code_of(reader, frame);
    char *function = read_string(reader, word_at(reader, code + layout->code_name));
    char *file = read_string(reader, word_at(reader, code + layout->code_file));
    if (function && file) {
        ARRAY_APPEND(frames->items, frames->count,
                     (struct script_frame){function, file, read_line(reader, frame, code), host});
        return true;
    }
    free(function);
    free(file);
    return false;
}

struct frame_cursor {
    uint64_t next, frame;
    uint32_t host, next_host;
    int links;
};

static struct frame_cursor frames_begin(const struct reader *reader, uint64_t state, pid_t tid)
{
    return (struct frame_cursor){.next = reader->layout->minor ? innermost_frame(reader, state, tid)
                                                               : 0};
}

static bool frames_next(const struct reader *reader, struct frame_cursor *cursor)
{
    const struct python_layout *layout = reader->layout;
    while ((cursor->frame = cursor->next) && cursor->links++ < LINKS_MAX) {
        uint64_t mark =
            layout->minor >= 11 ? number_at(reader, cursor->frame + layout->frame_mark, 1) : 1;
        bool is_marker = layout->minor >= 12 && mark >= OWNED_BY_C;
        cursor->host = cursor->next_host;
        cursor->next_host += layout->minor >= 12 ? is_marker : mark != 0;
        cursor->next = word_at(reader, cursor->frame + layout->frame_caller);
        if (!is_marker)
            return true;
    }
    return false;
}

struct script_frames python_frames_read(struct address_space *space,
                                        const struct python_runtime *runtime, pid_t tid,
                                        size_t limit)
{
    const struct reader reader = {space, &runtime->layout};
    struct script_frames frames = {0};
    struct frame_cursor cursor = frames_begin(&reader, runtime->state, tid);
    while (frames.count < limit && frames_next(&reader, &cursor) &&
           add_frame(&frames, &reader, cursor.frame, cursor.host))
        continue;
    return frames;
}

struct script_frames python_frames_choose(struct address_space *space,
                                          const struct python_runtime *runtime, pid_t tid,
                                          size_t limit, enum script_kind (*kind_of)(const char *))
{
    const struct reader reader = {space, &runtime->layout};
    struct frame_cursor cursor = frames_begin(&reader, runtime->state, tid), chosen = {0};
    enum script_kind best = SCRIPT_OF_PYTHON;
    for (uint64_t name_before = 0;
         best != SCRIPT_OF_USER && limit-- && frames_next(&reader, &cursor);) {
        uint64_t name = word_at(&reader, code_of(&reader, cursor.frame) + reader.layout->code_file);
        if (name == name_before)
            continue;
        char *file = read_string(&reader, name_before = name);
        if (!file)
            break;
        enum script_kind kind = kind_of(file);
        if (!chosen.frame || kind > best) {
            chosen = cursor;
            best = kind;
        }
        free(file);
    }
    struct script_frames frames = {0};
    if (chosen.frame)
        add_frame(&frames, &reader, chosen.frame, chosen.host);
    return frames;
}
