#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "common/base/memory.h"
#include "common/format/frame_decoder.h"
#include "common/format/frame_encoder.h"
#include "common/format/record_layout.h"

enum {
    RECORD_COUNT = 20000
};

static const struct stream_identity identity = {
    .stream = 77, .rank = 3, .ranks = 8, .host = "n017", .wall_offset = -5};

struct comparison {
    const struct record *records;
    size_t next;
    uint32_t frames;
};

static int64_t random_number(void)
{
    const int64_t edges[] = {0, 0, 0, 1, -1, 4096, UNKNOWN, INT64_MAX};
    return random() % 4 ? edges[random() % COUNT_OF(edges)] : random() * random();
}

static struct text random_text(void)
{
    const char *const choices[] = {NULL,
                                   NULL,
                                   "",
                                   "a",
                                   "/scratch/run/out.0",
                                   "/scratch/run/out.1",
                                   "/other/\xff/scratch/run/out.1"};
    return text_of(choices[random() % COUNT_OF(choices)]);
}

static struct record random_record(int64_t time)
{
    struct record record = {.kind = random() % 2 ? RECORD_CALL : random() % RECORD_KINDS,
                            .time = time,
                            .process = random() % 3,
                            .pid = random() % 3,
                            .tid = random_number()};
    if (record.kind == RECORD_SENDER)
        record.kind = RECORD_CALL;
    if (record_is_call(&record)) {
        record.call.number = random() % 2 ? 1 : random() % CALL_NUMBER_LIMIT;
        record.call.duration = random_number();
        for (int i = 0; i < CALL_NUMBER_FIELDS; i++)
            NUMBER_AT(&record, call_number_fields[i]) = random_number();
        for (int i = 0; i < CALL_TEXT_FIELDS; i++)
            TEXT_AT(&record, call_text_fields[i]) = random_text();
    }
    const struct other_field *fields = other_fields[record.kind];
    for (int i = 0; i < OTHER_FIELDS_MAX && fields[i].at; i++) {
        if (fields[i].is_text)
            TEXT_AT(&record, fields[i].at) = random_text();
        else
            NUMBER_AT(&record, fields[i].at) = random_number();
    }
    return record;
}

static void assert_same_record(const struct record *actual, const struct record *expected)
{
    assert_int_equal(actual->kind, expected->kind);
    assert_int_equal(actual->time, expected->time);
    assert_int_equal(actual->process, expected->process);
    assert_int_equal(actual->pid, expected->pid);
    assert_int_equal(actual->tid, expected->tid);
    if (record_is_call(expected)) {
        const struct call_record *a = &actual->call;
        const struct call_record *b = &expected->call;
        assert_memory_equal(a, b, offsetof(struct call_record, texts));
        assert_true(text_equal(a->path, b->path));
        for (int i = 0; i < CALL_ARGUMENTS; i++)
            assert_true(text_equal(a->texts[i], b->texts[i]));
    }
    const struct other_field *fields = other_fields[expected->kind];
    for (int i = 0; i < OTHER_FIELDS_MAX && fields[i].at; i++) {
        if (fields[i].is_text)
            assert_true(text_equal(TEXT_AT(actual, fields[i].at), TEXT_AT(expected, fields[i].at)));
        else
            assert_int_equal(NUMBER_AT(actual, fields[i].at), NUMBER_AT(expected, fields[i].at));
    }
}

/* A fresh decoder each time: no frame may need an earlier one. */
static void compare_frame(void *context, const void *frame, const struct frame_header *sent)
{
    struct comparison *comparison = context;
    struct frame_header header;
    assert_int_equal(frame_check(frame, sent->size, &header), FRAME_INTACT);
    assert_int_equal(header.sequence, comparison->frames++);
    assert_int_equal(header.stream, 77);
    assert_int_equal(header.rank, 3);

    struct frame_decoder *decoder = frame_decoder_create();
    assert_true(frame_decoder_load(decoder, frame, &header));
    const struct record *record = frame_decoder_next(decoder);
    assert_same_record(record, &(struct record){.kind = RECORD_SENDER,
                                                .time = header.first_time,
                                                .sender = {text_of("n017"), 8, -5}});
    while ((record = frame_decoder_next(decoder)))
        assert_same_record(record, &comparison->records[comparison->next++]);
    assert_false(frame_decoder_failed(decoder));
    assert_int_equal(header.last_time, comparison->records[comparison->next - 1].time);
    frame_decoder_destroy(decoder);
}

static void encode(const struct record *records, size_t count, frame_sink *sink, void *context)
{
    struct frame_encoder *encoder = frame_encoder_create(&identity, sink, context);
    for (size_t i = 0; i < count; i++)
        frame_encoder_add(encoder, &records[i]);
    frame_encoder_flush(encoder);
    frame_encoder_destroy(encoder);
}

static void any_records_come_back_equal(void **state)
{
    (void)state;
    static struct record records[RECORD_COUNT];
    srandom(1);
    for (int i = 0; i < RECORD_COUNT; i++)
        records[i] = random_record(1000 * i + random() % 1000);
    struct comparison comparison = {.records = records};
    encode(records, RECORD_COUNT, compare_frame, &comparison);
    assert_int_equal(comparison.next, RECORD_COUNT);
}

static void regular_calls_come_back_equal(void **state)
{
    (void)state;
    static struct record records[RECORD_COUNT];
    srandom(2);
    for (int i = 0; i < RECORD_COUNT; i++) {
        records[i] = (struct record){.time = 1000 * i + random() % 50,
                                     .call = {.number = i % 3,
                                              .duration = i % 701 ? 700 + random() % 200 : UNKNOWN,
                                              .offset = 4096 * (i % 999),
                                              .path = text_of(i % 503 ? "/a" : "/b")}};
        if (i % 307 == 0)
            records[i] = random_record(records[i].time);
    }
    struct comparison comparison = {.records = records};
    encode(records, RECORD_COUNT, compare_frame, &comparison);
    assert_int_equal(comparison.next, RECORD_COUNT);
}

static void repeats_come_back_as_single_calls(void **state)
{
    (void)state;
    static struct record records[RECORD_COUNT];
    static struct call_time times[RECORD_COUNT];
    struct comparison comparison = {.records = records};
    struct frame_encoder *encoder = frame_encoder_create(&identity, compare_frame, &comparison);
    srandom(3);
    for (size_t first = 0, count; first < RECORD_COUNT; first += count) {
        count = 1 + random() % (random() % 8 ? 4 : 3000);
        count = count < RECORD_COUNT - first ? count : RECORD_COUNT - first;
        int64_t stride = 4096 * (random() % 3 - 1);
        struct record record = {.call = {.number = random() % 2, .path = text_of("/a")}};
        for (size_t i = first; i < first + count; i++) {
            times[i] = (struct call_time){1000 * (int64_t)i + random() % 50, random() % 900};
            record.time = times[i].start;
            record.call.duration = times[i].duration;
            record.call.offset += stride;
            records[i] = record;
        }
        frame_encoder_add(encoder, &records[first]);
        frame_encoder_add_repeats(
            encoder, &(struct repeats){&records[first], stride, count - 1, &times[first + 1]});
    }
    frame_encoder_flush(encoder);
    frame_encoder_destroy(encoder);
    assert_int_equal(comparison.next, RECORD_COUNT);
    assert_true(comparison.frames > 2);
}

static void time_never_goes_back(void **state)
{
    (void)state;
    struct record given[] = {{.time = 50}, {.time = 40}, {.time = 60}};
    struct record stored[] = {{.time = 50}, {.time = 50}, {.time = 60}};
    struct comparison comparison = {.records = stored};
    encode(given, COUNT_OF(given), compare_frame, &comparison);
    assert_int_equal(comparison.next, COUNT_OF(stored));
}

static void spoil_each_byte(void *context, const void *frame, const struct frame_header *sent)
{
    ++*(int *)context;
    char *copy = copy_bytes(frame, sent->size);
    struct frame_header header;
    for (size_t i = 0; i < sent->size; i++) {
        assert_int_equal(frame_check(copy, i, &header), FRAME_SHORT);
        copy[i] ^= 0x10;
        assert_int_equal(frame_check(copy, sent->size, &header), FRAME_DAMAGED);
        copy[i] ^= 0x10;
    }
    header = *sent;
    header.version++;
    frame_seal(copy, &header);
    assert_int_equal(frame_check(copy, sent->size, &header), FRAME_NEWER);
    free(copy);
}

static void cuts_damage_and_later_versions_are_told_apart(void **state)
{
    (void)state;
    int frames = 0;
    encode(&(struct record){.call = {.path = text_of("/a")}}, 1, spoil_each_byte, &frames);
    assert_int_equal(frames, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_records_come_back_equal),
        cmocka_unit_test(regular_calls_come_back_equal),
        cmocka_unit_test(repeats_come_back_as_single_calls),
        cmocka_unit_test(time_never_goes_back),
        cmocka_unit_test(cuts_damage_and_later_versions_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
