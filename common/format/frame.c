#include "common/format/frame.h"

#include <endian.h>
#include <libdeflate.h>
#include <string.h>

/* Little-endian. Every version keeps the magic, the version and the header's checksum in place. */
struct stored_header {
    char magic[FRAME_MAGIC_SIZE];
    uint32_t version, size, records_size, kinds, calls, rank, sequence;
    uint64_t stream, first_time, last_time;
    uint32_t payload_checksum, header_checksum;
};
_Static_assert(sizeof(struct stored_header) == FRAME_HEADER_SIZE, "the header has no padding");

static uint32_t header_checksum(const struct stored_header *stored)
{
    return htole32(libdeflate_crc32(0, stored, offsetof(struct stored_header, header_checksum)));
}

static uint32_t payload_checksum(const void *frame, uint32_t size)
{
    return htole32(
        libdeflate_crc32(0, (const char *)frame + FRAME_HEADER_SIZE, size - FRAME_HEADER_SIZE));
}

enum frame_status frame_read_header(const void *bytes, size_t size, struct frame_header *header)
{
    if (size && memcmp(bytes, FRAME_MAGIC, size < FRAME_MAGIC_SIZE ? size : FRAME_MAGIC_SIZE) != 0)
        return FRAME_DAMAGED;
    struct stored_header stored;
    if (size < sizeof stored)
        return FRAME_SHORT;
    memcpy(&stored, bytes, sizeof stored);
    if (stored.header_checksum != header_checksum(&stored))
        return FRAME_DAMAGED;
    *header = (struct frame_header){
        .version = le32toh(stored.version),
        .size = le32toh(stored.size),
        .records_size = le32toh(stored.records_size),
        .kinds = le32toh(stored.kinds),
        .calls = le32toh(stored.calls),
        .rank = le32toh(stored.rank),
        .sequence = le32toh(stored.sequence),
        .stream = le64toh(stored.stream),
        .first_time = (int64_t)le64toh(stored.first_time),
        .last_time = (int64_t)le64toh(stored.last_time),
    };
    if (header->version > FRAME_VERSION)
        return FRAME_NEWER;
    if (header->version == 0 || header->size <= FRAME_HEADER_SIZE ||
        header->size > FRAME_SIZE_MAX || header->records_size > FRAME_RECORDS_MAX)
        return FRAME_DAMAGED;
    return FRAME_INTACT;
}

enum frame_status frame_check(const void *bytes, size_t size, struct frame_header *header)
{
    enum frame_status status = frame_read_header(bytes, size, header);
    if (status != FRAME_INTACT)
        return status;
    if (size < header->size)
        return FRAME_SHORT;
    struct stored_header stored;
    memcpy(&stored, bytes, sizeof stored);
    return stored.payload_checksum == payload_checksum(bytes, header->size) ? FRAME_INTACT
                                                                            : FRAME_DAMAGED;
}

void frame_seal(void *frame, const struct frame_header *header)
{
    struct stored_header stored = {
        .magic = FRAME_MAGIC,
        .version = htole32(header->version),
        .size = htole32(header->size),
        .records_size = htole32(header->records_size),
        .kinds = htole32(header->kinds),
        .calls = htole32(header->calls),
        .rank = htole32(header->rank),
        .sequence = htole32(header->sequence),
        .stream = htole64(header->stream),
        .first_time = htole64(header->first_time),
        .last_time = htole64(header->last_time),
        .payload_checksum = payload_checksum(frame, header->size),
    };
    stored.header_checksum = header_checksum(&stored);
    memcpy(frame, &stored, sizeof stored);
}
