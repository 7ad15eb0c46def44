#include "common/format/frame_decoder.h"

#include <pthread.h>
#include <stdlib.h>
#include <zstd.h>

#include "common/base/memory.h"
#include "common/format/record_layout.h"
#include "common/format/value_list.h"

struct frame_decoder {
    char *records;
    size_t size;
    size_t offset;
    bool failed;
    unsigned skipped;
    uint64_t previous_end_time;
    struct text *texts;
    size_t text_count;
    struct call_history *history;
    size_t history_count;
    size_t previous_call;                      /* as in history_index */
    uint16_t history_index[CALL_NUMBER_LIMIT]; /* from 1; 0 for none */
    struct record other;
};

struct frame_decoder *frame_decoder_create(void)
{
    return allocate(sizeof(struct frame_decoder));
}

void frame_decoder_destroy(struct frame_decoder *decoder)
{
    if (!decoder)
        return;
    free(decoder->records);
    free(decoder->texts);
    free(decoder->history);
    free(decoder);
}

static pthread_key_t decompressors;

static void destroy_decompressor(void *decompressor)
{
    ZSTD_freeDCtx(decompressor);
}

__attribute__((constructor)) static void create_key(void)
{
    pthread_key_create(&decompressors, destroy_decompressor);
}

bool frame_decoder_load(struct frame_decoder *decoder, const void *frame,
                        const struct frame_header *header)
{
    /* One a thread: a context is larger than a frame, and a reader has a decoder for each rank. */
    ZSTD_DCtx *decompressor = pthread_getspecific(decompressors);
    if (!decompressor)
        pthread_setspecific(decompressors, decompressor = must_have(ZSTD_createDCtx()));
    *decoder = (struct frame_decoder){
        .records = reallocate(decoder->records, header->records_size),
        .texts = decoder->texts,
        .history = decoder->history,
        .previous_end_time = header->first_time,
    };
    size_t size = ZSTD_decompressDCtx(decompressor, decoder->records, header->records_size,
                                      (const char *)frame + FRAME_HEADER_SIZE,
                                      header->size - FRAME_HEADER_SIZE);
    decoder->failed = size != header->records_size;
    decoder->size = decoder->failed ? 0 : size;
    return !decoder->failed;
}

static struct call_history *history_of(struct frame_decoder *decoder, size_t number)
{
    if (!decoder->history_index[number]) {
        ARRAY_APPEND(decoder->history, decoder->history_count,
                     (struct call_history){.record.call = {.number = (int64_t)number}});
        decoder->history_index[number] = decoder->history_count;
    }
    return &decoder->history[decoder->history_index[number] - 1];
}

static bool read_call_text(struct frame_decoder *decoder, const struct value *value,
                           struct text *text)
{
    if (value->is_number) {
        if (value->number >= decoder->text_count)
            return false;
        *text = decoder->texts[value->number];
        return true;
    }
    *text = value->text;
    if (text->data)
        ARRAY_APPEND(decoder->texts, decoder->text_count, *text);
    return text->size <= RECORD_TEXT_MAX;
}

static struct record *read_call(struct frame_decoder *decoder, const struct value_list *list)
{
    const struct value *value = list->values;
    uint64_t tag = value[0].number;
    uint64_t changed = value[1].number;
    if (tag >= CALL_KINDS * CALL_NUMBER_LIMIT)
        return NULL;
    struct call_history *history = history_of(decoder, tag / CALL_KINDS);
    if (decoder->previous_call)
        decoder->history[decoder->previous_call - 1].follower = tag / CALL_KINDS;
    decoder->previous_call = history - decoder->history + 1;
    struct record *record = &history->record;
    record->kind = tag % CALL_KINDS;
    record->time = (int64_t)(decoder->previous_end_time + value[2].number);
    record->call.duration = (int64_t)value[3].number;
    uint64_t previous_offset = record->call.offset;
    record->call.offset = (int64_t)(previous_offset + history->stride);

    for (value += CALL_LEADING_VALUES; changed; changed &= changed - 1, value++) {
        int bit = __builtin_ctzll(changed);
        if (value == list->values + list->count)
            return NULL;
        if (bit >= CALL_NUMBER_FIELDS + CALL_TEXT_FIELDS) {
            decoder->skipped |= NEW_FIELDS;
            if (value->text.data)
                ARRAY_APPEND(decoder->texts, decoder->text_count, value->text);
        } else if (!bit_is_text(bit))
            NUMBER_AT(record, call_field_of(bit)) += value->number;
        else if (!read_call_text(decoder, value, &TEXT_AT(record, call_field_of(bit))))
            return NULL;
    }
    if (value < list->values + list->count)
        decoder->skipped |= NEW_FIELDS;
    history->stride = record->call.offset - previous_offset;
    return record;
}

static struct record *read_short_call(struct frame_decoder *decoder, struct value_list *list)
{
    if (!decoder->previous_call)
        return NULL;
    size_t number = decoder->history[decoder->previous_call - 1].follower;
    struct value *value = list->values;
    value[3].number = history_of(decoder, number)->record.call.duration + value[1].number;
    value[2].number = value[0].number;
    value[1].number = 0;
    value[0].number = CALL_KINDS * number + RECORD_CALL;
    return read_call(decoder, list);
}

static struct record *read_other(struct frame_decoder *decoder, const struct value_list *list)
{
    const struct value *value = list->values;
    uint64_t kind = -value[0].number;
    if (list->count < OTHER_LEADING_VALUES || kind < CALL_KINDS)
        return NULL;
    struct record *record = &decoder->other;
    *record = (struct record){
        .kind = kind < RECORD_KINDS ? kind : RECORD_KINDS, /* which stands for any later one */
        .time = (int64_t)(decoder->previous_end_time + value[1].number),
        .process = (int64_t)value[2].number,
        .pid = (int64_t)value[3].number,
        .tid = (int64_t)value[4].number,
    };
    if (kind >= RECORD_KINDS)
        return record;
    value += OTHER_LEADING_VALUES;
    const struct other_field *fields = other_fields[kind];
    int given = list->count - OTHER_LEADING_VALUES;
    for (int i = 0; i < given; i++) {
        if (!fields[i].at) {
            decoder->skipped |= NEW_FIELDS;
            break;
        }
        if (value[i].text.size > RECORD_TEXT_MAX)
            return NULL;
        if (fields[i].is_text)
            TEXT_AT(record, fields[i].at) = value[i].text;
        else
            NUMBER_AT(record, fields[i].at) = value[i].number;
    }
    return record;
}

static const struct record *read_record(struct frame_decoder *decoder)
{
    if (decoder->offset >= decoder->size || decoder->failed)
        return NULL;
    struct value_list list;
    struct record *record = NULL;
    if (!value_list_parse(&list, decoder->records, decoder->size, &decoder->offset))
        list.count = 0;
    if (list.count == SHORT_CALL_VALUES)
        record = read_short_call(decoder, &list);
    else if (list.count >= CALL_LEADING_VALUES && list.values[0].is_number)
        record = (int64_t)list.values[0].number < 0 ? read_other(decoder, &list)
                                                    : read_call(decoder, &list);
    if (record)
        decoder->previous_end_time = record_end_time(record);
    decoder->failed = !record;
    return record;
}

const struct record *frame_decoder_next(struct frame_decoder *decoder)
{
    const struct record *record;
    while ((record = read_record(decoder)) && record->kind == RECORD_KINDS)
        decoder->skipped |= NEW_KINDS;
    return record;
}

unsigned frame_decoder_skipped(const struct frame_decoder *decoder)
{
    return decoder->skipped;
}

bool frame_decoder_failed(const struct frame_decoder *decoder)
{
    return decoder->failed;
}
