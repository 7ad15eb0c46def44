/* The aggregator's file in records/. Frames that arrive together are written together, once the
 * loop has read all that is ready, and only then acknowledged. */
#pragma once

#include <sys/queue.h>

#include "common/base/error.h"
#include "common/wire/channel.h"

struct store;

struct depositor { /* all zeros but the channel is a new one */
    struct channel *channel;
    LIST_ENTRY(depositor) link;
    uint64_t position;
    bool owed; /* an answer */
    bool declined;
};

/* Returns NULL on failure. */
struct store *store_create(uv_loop_t *loop, const char *run_directory, struct error *error);
/* Takes effect as the loop runs. */
void store_destroy(struct store *store);

/* The depositor will be sent MESSAGE_STORED or MESSAGE_DECLINED. */
void store_deposit(struct store *store, struct depositor *depositor, struct text frame,
                   uint64_t position);
/* Its channel has gone. Its frames are stored all the same. */
void store_forget(struct depositor *depositor);
/* Writes what it holds, and declines frames from now on. */
void store_seal(struct store *store);
