/* The reader of a connection: however the bytes are cut, it finds the same messages, and never
 * holds more than one. The first byte sets the size of the pieces. */
#include <libdeflate.h>
#include <stdlib.h>

#include "common/wire/message.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool add_to_checksum(void *context, const struct message *message)
{
    uint32_t *checksum = context;
    char header[MESSAGE_HEADER_SIZE];
    struct frame_header frame;
    message_write_header(message, header);
    *checksum = libdeflate_crc32(*checksum, header, sizeof header);
    *checksum = libdeflate_crc32(*checksum, message->payload.data, message->payload.size);
    *checksum += frame_check(message->payload.data, message->payload.size, &frame);
    return true;
}

static uint32_t read_in_pieces(const char *bytes, size_t size, size_t piece)
{
    struct message_reader reader = {.payload_limit = HANDSHAKE_PAYLOAD_MAX};
    uint32_t checksum = 0;
    bool sound = true;
    for (size_t done = 0; sound && done < size; done += piece) {
        sound =
            message_reader_feed(&reader, bytes + done, piece < size - done ? piece : size - done,
                                add_to_checksum, &checksum);
        if (reader.partial_size > MESSAGE_HEADER_SIZE + HANDSHAKE_PAYLOAD_MAX)
            abort();
    }
    message_reader_release(&reader);
    return 2 * checksum + sound;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *bytes = (const char *)data + (size > 0);
    if (size && read_in_pieces(bytes, size - 1, size) != read_in_pieces(bytes, size - 1, 1 + *data))
        abort();
    return 0;
}
