/* The bytes that a replay moves. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>

#include "replay/plan/step.h"

enum {
    /* A larger request goes through the same memory several times, in one call. */
    PIECE_SIZE = 32 << 20,
    PIECES_MAX = REQUEST_SIZE_MAX / PIECE_SIZE + 1,
};

/* Made once, and shared by all processes: a thousand ranks may be played on one host. */
struct data {
    char *source, *sink; /* aligned for O_DIRECT */
};

bool data_create(struct data *data, size_t largest_transfer);
/* Successive writes get different bytes, from a pool that is small enough to stay in the cache, as
 * a program's own buffer would. */
char *data_to_write(const struct data *data, uint64_t serial, size_t size);
/* Its pages are made present, so that no read pays for that. */
char *data_sink_for(const struct data *data, uint32_t track, size_t largest_read);
/* Returns how many pieces there are: at most PIECES_MAX, and one for up to PIECE_SIZE. */
int data_split(char *bytes, size_t size, struct iovec *pieces);
/* Bytes that neither compress nor repeat, for as long as `state` is carried on. */
void data_randomize(uint64_t *words, size_t count, uint64_t *state);
