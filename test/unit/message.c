#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <msgpack.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/wire/message.h"

enum {
    MESSAGES = 200,
    LONGEST = 3000,
};

static struct message numbered(size_t number, char payload[LONGEST])
{
    size_t size = number % 3 ? number * 7919 % LONGEST : 0;
    memset(payload, (int)number, size);
    return (struct message){
        number % MESSAGE_TYPES, {number, -1, INT64_MIN, INT64_MAX}, {payload, size}};
}

static bool expect_next(void *context, const struct message *message)
{
    size_t *count = context;
    char payload[LONGEST];
    struct message expected = numbered((*count)++, payload);
    assert_int_equal(message->type, expected.type);
    assert_memory_equal(message->values, expected.values, sizeof expected.values);
    assert_true(text_equal(message->payload, expected.payload));
    return true;
}

static void messages_survive_any_cutting(void **state)
{
    (void)state;
    static char stream[MESSAGES * (MESSAGE_HEADER_SIZE + LONGEST)];
    size_t size = 0;
    for (size_t i = 0; i < MESSAGES; i++) {
        struct message message = numbered(i, stream + size + MESSAGE_HEADER_SIZE);
        message_write_header(&message, stream + size);
        size += MESSAGE_HEADER_SIZE + message.payload.size;
    }
    unsigned seed = 1;
    for (size_t longest_piece = 1; longest_piece < size; longest_piece *= 3) {
        struct message_reader reader = {.payload_limit = LONGEST};
        size_t count = 0;
        for (size_t done = 0, piece; done < size; done += piece) {
            piece = rand_r(&seed) % (longest_piece + 1);
            piece = piece < size - done ? piece : size - done;
            assert_true(message_reader_feed(&reader, stream + done, piece, expect_next, &count));
        }
        assert_int_equal(count, MESSAGES);
        assert_null(reader.partial);
    }
}

static void a_header_is_msgpack(void **state)
{
    (void)state;
    char header[MESSAGE_HEADER_SIZE], printed[80];
    message_write_header(&(struct message){MESSAGE_FRAME, {1, -2, 3, 4}, {"", 5}}, header);
    msgpack_unpacked unpacked;
    msgpack_unpacked_init(&unpacked);
    size_t used = 0;
    assert_int_equal(msgpack_unpack_next(&unpacked, header, sizeof header, &used),
                     MSGPACK_UNPACK_SUCCESS);
    assert_int_equal(used, sizeof header);
    msgpack_object_print_buffer(printed, sizeof printed, unpacked.data);
    assert_string_equal(printed, "[4, 1, -2, 3, 4, 5]");
    msgpack_unpacked_destroy(&unpacked);
}

static void bad_headers_are_refused_before_any_payload(void **state)
{
    (void)state;
    const struct message bad[] = {
        {.type = MESSAGE_TYPES},
        {.type = MESSAGE_HELLO, .payload.size = HANDSHAKE_PAYLOAD_MAX + 1},
        {.type = MESSAGE_HELLO, .payload.size = SIZE_MAX},
    };
    struct message_reader reader = {.payload_limit = HANDSHAKE_PAYLOAD_MAX};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        char header[MESSAGE_HEADER_SIZE];
        message_write_header(&bad[i], header);
        assert_false(message_reader_feed(&reader, header, sizeof header, NULL, NULL));
    }
    assert_false(message_reader_feed(&reader, "G", 1, NULL, NULL));
    assert_null(reader.partial);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(messages_survive_any_cutting),
        cmocka_unit_test(a_header_is_msgpack),
        cmocka_unit_test(bad_headers_are_refused_before_any_payload),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
