/* The kernel's two ways to take asynchronous requests, behind one interface. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/uio.h>

#include "replay/plan/step.h"

struct engine_request {
    enum action action; /* DO_READ, DO_WRITE, DO_SYNC or DO_SYNC_DATA */
    int fd;
    const struct iovec *pieces; /* they last until the completion */
    int piece_count;
    int64_t offset;
    uint32_t tag;
};

typedef void completion_handler(void *context, uint32_t tag, int64_t result);

/* What can fail returns -1, or NULL, with errno set. */
struct engine {
    void *(*create)(uint32_t depth);
    void (*add)(void *state, const struct engine_request *request);
    /* All that have been added. */
    int (*submit)(void *state);
    /* Takes every completion that there is, once there are `least`; or fewer after a signal. */
    int (*reap)(void *state, uint32_t least, completion_handler *handle, void *context);
    void (*destroy)(void *state);
};

extern const struct engine aio_engine, uring_engine;
