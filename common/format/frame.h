/* A frame is the unit that is sent, spooled and stored: a checksummed header, then one zstd frame
 * of msgpack records. It depends on no other frame. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define FRAME_MAGIC "\x89LTF"

enum {
    FRAME_VERSION = 1,
    FRAME_MAGIC_SIZE = 4,
    FRAME_HEADER_SIZE = 64,
    /* A frame is closed once its records pass this size: a reader holds one for each rank. */
    FRAME_RECORDS_TARGET = 32 * 1024,
    FRAME_RECORDS_MAX = 128 * 1024,
    FRAME_SIZE_MAX = FRAME_RECORDS_MAX + 4096,
};

struct frame_header {
    uint32_t version;
    uint32_t size;         /* of the whole frame, this header included */
    uint32_t records_size; /* once decompressed */
    uint32_t kinds;        /* bit K is set if it holds a record of kind K: readers can skip it */
    uint32_t calls;        /* whole and begun calls, without continuations */
    uint32_t rank;
    uint32_t sequence; /* from 0 in each stream; a number left out is a lost frame */
    uint64_t stream;   /* random */
    int64_t first_time;
    int64_t last_time; /* the stream is complete up to here */
};

enum frame_status {
    FRAME_INTACT,
    FRAME_SHORT,   /* right so far, but more bytes are needed */
    FRAME_DAMAGED, /* or not a frame at all */
    FRAME_NEWER,   /* an intact header of a later version; only `version` is filled */
};

/* Checks the header alone, which has its own checksum and bounded sizes. */
enum frame_status frame_read_header(const void *bytes, size_t size, struct frame_header *header);
/* Checks the whole frame that starts at `bytes`. */
enum frame_status frame_check(const void *bytes, size_t size, struct frame_header *header);
/* Writes the header in front of a payload that is already at frame + FRAME_HEADER_SIZE. */
void frame_seal(void *frame, const struct frame_header *header);
