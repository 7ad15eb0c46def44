#include "common/format/frame_encoder.h"

#include <msgpack.h>
#include <stdlib.h>
#include <zstd.h>

#include "common/base/memory.h"
#include "common/format/record_layout.h"

enum {
    COMPRESSION_LEVEL = 1,
    /* A frame of short calls holds little but the noise of their times. Halving that would cost
     * more than all the rest of the tracer's work on them. */
    DENSE_COMPRESSION_LEVEL = -1000,
    DENSE_BYTES_A_CALL = 5,
    KNOWN_TEXT_BITS = 8
};

struct known_text {
    struct text text; /* inside `records` */
    uint32_t index;
};

struct frame_encoder {
    struct stream_identity identity;
    frame_sink *sink;
    void *context;
    ZSTD_CCtx *compressor;
    struct frame_header header;
    char *end; /* of `records` so far */
    uint64_t previous_end_time;
    struct call_history *previous_call;
    uint32_t text_count;
    struct known_text known_texts[1 << KNOWN_TEXT_BITS];
    bool has_history[CALL_NUMBER_LIMIT];
    struct call_history history[CALL_NUMBER_LIMIT];
    char records[FRAME_RECORDS_MAX];
    char frame[FRAME_SIZE_MAX];
};

struct frame_encoder *frame_encoder_create(const struct stream_identity *identity, frame_sink *sink,
                                           void *context)
{
    struct frame_encoder *encoder = allocate(sizeof *encoder);
    encoder->identity = *identity;
    encoder->identity.host = copy_string(identity->host);
    encoder->sink = sink;
    encoder->context = context;
    encoder->compressor = must_have(ZSTD_createCCtx());
    encoder->header = (struct frame_header){.version = FRAME_VERSION,
                                            .stream = identity->stream,
                                            .rank = identity->rank,
                                            .last_time = INT64_MIN};
    encoder->end = encoder->records;
    return encoder;
}

void frame_encoder_destroy(struct frame_encoder *encoder)
{
    if (!encoder)
        return;
    ZSTD_freeCCtx(encoder->compressor);
    free((char *)encoder->identity.host);
    free(encoder);
}

static inline int append(void *cursor, const char *bytes, size_t size)
{
    *(char **)cursor = (char *)memcpy(*(char **)cursor, bytes, size) + size;
    return 0;
}

/* A new packer each time, so that the compiler sees through its callback: this runs for every
 * event. */
#define PACK(type, cursor, ...) msgpack_pack_##type(&(msgpack_packer){cursor, append}, __VA_ARGS__)

static inline void pack_int64(char **cursor, int64_t value)
{
    PACK(int64, cursor, value);
}

/* Returns the packed copy. */
static struct text pack_text(char **cursor, struct text text)
{
    if (!text.data) {
        msgpack_pack_nil(&(msgpack_packer){cursor, append});
        return text;
    }
    struct text copy = {.size = text.size < RECORD_TEXT_MAX ? text.size : RECORD_TEXT_MAX};
    PACK(bin, cursor, copy.size);
    copy.data = *cursor;
    PACK(bin_body, cursor, text.data, copy.size);
    return copy;
}

static struct text pack_call_text(struct frame_encoder *encoder, struct text text)
{
    if (!text.data)
        return pack_text(&encoder->end, text);
    struct known_text *known = &encoder->known_texts[text_hash(text) >> (32 - KNOWN_TEXT_BITS)];
    if (text_equal(known->text, text))
        pack_int64(&encoder->end, known->index);
    else
        *known = (struct known_text){pack_text(&encoder->end, text), encoder->text_count++};
    return known->text;
}

/* Word by word, because memcmp's wide loads stall on fields that were stored a moment ago. */
static uint32_t find_changes(const struct record *record, const struct record *expected)
{
    uint32_t changed = 0;
#pragma GCC unroll 24
    for (int i = 0; i < CALL_NUMBER_FIELDS; i++)
        if (NUMBER_AT(record, call_number_fields[i]) != NUMBER_AT(expected, call_number_fields[i]))
            changed |= 1U << bit_of_number(i);
#pragma GCC unroll 8
    for (int i = 0; i < CALL_TEXT_FIELDS; i++)
        if (!text_equal(TEXT_AT(record, call_text_fields[i]),
                        TEXT_AT(expected, call_text_fields[i])))
            changed |= 1U << (FIRST_TEXT_BIT + i);
    return changed;
}

static void pack_changes(struct frame_encoder *encoder, const struct record *record,
                         struct record *expected, uint32_t changed)
{
    for (; changed; changed &= changed - 1) {
        int bit = __builtin_ctz(changed);
        size_t at = call_field_of(bit);
        if (!bit_is_text(bit)) {
            pack_int64(&encoder->end, (int64_t)(NUMBER_AT(record, at) - NUMBER_AT(expected, at)));
            NUMBER_AT(expected, at) = NUMBER_AT(record, at);
        } else {
            TEXT_AT(expected, at) = pack_call_text(encoder, TEXT_AT(record, at));
        }
    }
}

static inline void pack_short_call(char **cursor, int64_t gap, uint64_t change_of_duration)
{
    PACK(array, cursor, SHORT_CALL_VALUES);
    pack_int64(cursor, gap);
    pack_int64(cursor, (int64_t)change_of_duration);
}

static void pack_call(struct frame_encoder *encoder, const struct record *record, int64_t gap)
{
    size_t number = record->call.number & (CALL_NUMBER_LIMIT - 1);
    struct call_history *history = &encoder->history[number];
    if (!encoder->has_history[number]) {
        encoder->has_history[number] = true;
        memset(history, 0, sizeof *history);
    }
    struct record *expected = &history->record;
    uint64_t previous_offset = expected->call.offset;
    uint64_t previous_duration = expected->call.duration;
    expected->call.offset = (int64_t)(previous_offset + history->stride);
    expected->call.duration = record->call.duration;
    history->stride = record->call.offset - previous_offset;

    uint32_t changed = find_changes(record, expected);
    struct call_history *previous = encoder->previous_call;
    char *cursor = encoder->end;
    if (!changed && record->kind == RECORD_CALL && previous && previous->follower == number) {
        pack_short_call(&cursor, gap, record->call.duration - previous_duration);
    } else {
        PACK(array, &cursor, CALL_LEADING_VALUES + __builtin_popcount(changed));
        PACK(uint32, &cursor, CALL_KINDS * number + record->kind);
        PACK(uint32, &cursor, changed);
        pack_int64(&cursor, gap);
        pack_int64(&cursor, record->call.duration);
    }
    encoder->end = cursor;
    pack_changes(encoder, record, expected, changed);
    if (previous)
        previous->follower = number;
    encoder->previous_call = history;
    encoder->header.calls +=
        record->kind != RECORD_CALL_END && !(record->call.flags & CALL_CONTINUES);
}

static void pack_other(char **cursor, const struct record *record, int64_t gap)
{
    const struct other_field *fields = other_fields[record->kind];
    int field_count = 0;
    while (field_count < OTHER_FIELDS_MAX && fields[field_count].at)
        field_count++;
    PACK(array, cursor, OTHER_LEADING_VALUES + field_count);
    const int64_t leading[OTHER_LEADING_VALUES] = {-(int64_t)record->kind, gap, record->process,
                                                   record->pid, record->tid};
    for (int i = 0; i < OTHER_LEADING_VALUES; i++)
        pack_int64(cursor, leading[i]);
    for (int i = 0; i < field_count; i++) {
        if (fields[i].is_text)
            pack_text(cursor, TEXT_AT(record, fields[i].at));
        else
            pack_int64(cursor, (int64_t)NUMBER_AT(record, fields[i].at));
    }
}

static void open_frame(struct frame_encoder *encoder, int64_t time)
{
    encoder->header.first_time = time;
    encoder->header.kinds = KIND(RECORD_SENDER);
    encoder->header.calls = 0;
    encoder->previous_end_time = time;
    encoder->previous_call = NULL;
    encoder->text_count = 0;
    memset(encoder->known_texts, 0, sizeof encoder->known_texts);
    memset(encoder->has_history, 0, sizeof encoder->has_history);
    const struct stream_identity *identity = &encoder->identity;
    struct record sender = {.kind = RECORD_SENDER,
                            .sender = {text_of(identity->host), identity->ranks,
                                       identity->wall_offset, (int64_t)identity->world,
                                       text_of(identity->origin)}};
    pack_other(&encoder->end, &sender, 0);
}

__attribute__((flatten)) void frame_encoder_add(struct frame_encoder *encoder,
                                                const struct record *record)
{
    if (record->time > encoder->header.last_time)
        encoder->header.last_time = record->time;
    uint64_t time = encoder->header.last_time;
    if (encoder->end == encoder->records)
        open_frame(encoder, (int64_t)time);

    int64_t gap = (int64_t)(time - encoder->previous_end_time);
    encoder->previous_end_time = record_end_time(record) + (time - record->time);
    encoder->header.kinds |= KIND(record->kind);
    if (record_is_call(record))
        pack_call(encoder, record, gap);
    else
        pack_other(&encoder->end, record, gap);
    if (encoder->end - encoder->records >= FRAME_RECORDS_TARGET)
        frame_encoder_flush(encoder);
}

/* Packs repeats of the last call, until the frame is nearly full. Returns how many. */
__attribute__((flatten)) static size_t pack_repeats(struct frame_encoder *encoder,
                                                    const struct call_time *times, size_t count)
{
    struct call_history *history = encoder->previous_call;
    char *cursor = encoder->end;
    int64_t time = encoder->header.last_time;
    uint64_t duration = history->record.call.duration;
    size_t packed = 0;
    for (; packed < count && cursor < encoder->records + FRAME_RECORDS_TARGET; packed++) {
        uint64_t previous_end_time = time + duration;
        if (times[packed].start > time)
            time = times[packed].start;
        pack_short_call(&cursor, (int64_t)(time - previous_end_time),
                        times[packed].duration - duration);
        duration = times[packed].duration;
    }
    encoder->end = cursor;
    encoder->header.last_time = time;
    encoder->header.calls += packed;
    encoder->previous_end_time = time + duration;
    history->record.call.duration = (int64_t)duration;
    history->record.call.offset = (int64_t)(history->record.call.offset + packed * history->stride);
    return packed;
}

void frame_encoder_add_repeats(struct frame_encoder *encoder, const struct repeats *repeats)
{
    struct record record = *repeats->record;
    size_t number = record.call.number & (CALL_NUMBER_LIMIT - 1);
    const struct call_history *history = &encoder->history[number];
    uint64_t stride = repeats->stride;
    for (size_t done = 0; done < repeats->count;) {
        record.time = repeats->times[done].start;
        record.call.duration = repeats->times[done].duration;
        record.call.offset = (int64_t)(repeats->record->call.offset + ++done * stride);
        frame_encoder_add(encoder, &record);
        if (encoder->end != encoder->records && history->stride == stride &&
            history->follower == number)
            done += pack_repeats(encoder, repeats->times + done, repeats->count - done);
    }
}

void frame_encoder_flush(struct frame_encoder *encoder)
{
    struct frame_header *header = &encoder->header;
    header->records_size = encoder->end - encoder->records;
    if (header->records_size == 0)
        return;
    bool is_dense = header->records_size < header->calls * DENSE_BYTES_A_CALL;
    size_t size = ZSTD_compressCCtx(encoder->compressor, encoder->frame + FRAME_HEADER_SIZE,
                                    sizeof encoder->frame - FRAME_HEADER_SIZE, encoder->records,
                                    header->records_size,
                                    is_dense ? DENSE_COMPRESSION_LEVEL : COMPRESSION_LEVEL);
    encoder->end = encoder->records;
    /* Only a lack of memory can fail here. The sequence number left out then shows the loss. */
    if (!ZSTD_isError(size)) {
        header->size = FRAME_HEADER_SIZE + size;
        frame_seal(encoder->frame, header);
        encoder->sink(encoder->context, encoder->frame, header);
    }
    header->sequence++;
}
