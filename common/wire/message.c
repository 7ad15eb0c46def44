#include "common/wire/message.h"

#include <endian.h>
#include <msgpack.h>
#include <stdlib.h>

#include "common/base/memory.h"

enum {
    HEADER_FIELDS = MESSAGE_VALUES + 2,
    FIELD_SIZE = 9,
    ARRAY_TAG = 0x90 | HEADER_FIELDS,
    INT64_TAG = 0xd3,
};

static int append_to_header(void *context, const char *bytes, size_t size)
{
    char **end = context;
    *end = mempcpy(*end, bytes, size);
    return 0;
}

void message_write_header(const struct message *message, char header[MESSAGE_HEADER_SIZE])
{
    msgpack_packer packer;
    msgpack_packer_init(&packer, &header, append_to_header);
    msgpack_pack_array(&packer, HEADER_FIELDS);
    msgpack_pack_fix_int64(&packer, message->type);
    for (int i = 0; i < MESSAGE_VALUES; i++)
        msgpack_pack_fix_int64(&packer, message->values[i]);
    msgpack_pack_fix_int64(&packer, message->payload.size);
}

/* Only this one layout is read: msgpack's own reader allocates whatever a stranger declares. */
static bool read_header(const char *header, size_t payload_limit, struct message *message)
{
    uint64_t fields[HEADER_FIELDS];
    for (int i = 0; i < HEADER_FIELDS; i++) {
        const char *field = header + 1 + i * FIELD_SIZE;
        if ((uint8_t)*field != INT64_TAG)
            return false;
        memcpy(&fields[i], field + 1, sizeof *fields);
        fields[i] = be64toh(fields[i]);
    }
    if (fields[0] >= MESSAGE_TYPES || fields[HEADER_FIELDS - 1] > payload_limit)
        return false;
    message->type = fields[0];
    memcpy(message->values, &fields[1], sizeof message->values);
    message->payload = (struct text){header + MESSAGE_HEADER_SIZE, fields[HEADER_FIELDS - 1]};
    return true;
}

/* How many bytes the message that starts here is known to need, or 0 if it is rubbish. */
static size_t measure(const struct message_reader *reader, const char *bytes, size_t size,
                      struct message *message)
{
    if ((uint8_t)*bytes != ARRAY_TAG)
        return 0;
    if (size < MESSAGE_HEADER_SIZE)
        return MESSAGE_HEADER_SIZE;
    if (!read_header(bytes, reader->payload_limit, message))
        return 0;
    return MESSAGE_HEADER_SIZE + message->payload.size;
}

static void keep(struct message_reader *reader, struct text *input, size_t wanted)
{
    size_t size = wanted < input->size ? wanted : input->size;
    reader->partial = reallocate(reader->partial, reader->partial_size + size);
    memcpy(reader->partial + reader->partial_size, input->data, size);
    reader->partial_size += size;
    *input = (struct text){input->data + size, input->size - size};
}

bool message_reader_feed(struct message_reader *reader, const char *bytes, size_t size,
                         message_handler *handle, void *context)
{
    struct text input = {bytes, size};
    while (input.size || reader->partial) {
        bool resumed = reader->partial;
        struct text held = resumed ? (struct text){reader->partial, reader->partial_size} : input;
        struct message message;
        size_t needed = measure(reader, held.data, held.size, &message);
        if (!needed)
            return false;
        if (needed > held.size) {
            if (!input.size)
                break;
            keep(reader, &input, needed - reader->partial_size);
            continue;
        }
        if (!handle(context, &message))
            return false;
        if (resumed)
            message_reader_release(reader);
        else
            input = (struct text){input.data + needed, input.size - needed};
    }
    return true;
}

void message_reader_release(struct message_reader *reader)
{
    free(reader->partial);
    reader->partial = NULL;
    reader->partial_size = 0;
}
