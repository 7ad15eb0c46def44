#include "aggregator/store.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "common/format/frame_file.h"

enum {
    BATCH_SIZE = 512 * 1024,
};

struct store {
    uv_check_t after_reads;
    struct frame_file *file; /* NULL once sealed */
    LIST_HEAD(, depositor) owed;
    size_t size;
    char batch[BATCH_SIZE];
};

static void answer(struct depositor *depositor, bool stored)
{
    /* After one frame that was not written, a later position would claim too much. */
    depositor->declined = !stored;
    channel_send(depositor->channel, &(struct message){
                                         .type = stored ? MESSAGE_STORED : MESSAGE_DECLINED,
                                         .values = {depositor->position},
                                     });
}

static void commit(struct store *store)
{
    if (!store->size)
        return;
    struct error error;
    bool stored = frame_file_append(store->file, store->batch, store->size, &error) == 0 &&
                  frame_file_publish(store->file, &error) == 0;
    store->size = 0;
    while (!LIST_EMPTY(&store->owed)) {
        struct depositor *depositor = LIST_FIRST(&store->owed);
        store_forget(depositor);
        answer(depositor, stored);
    }
}

static void on_reads_done(uv_check_t *check)
{
    commit(check->data);
}

struct store *store_create(uv_loop_t *loop, const char *run_directory, struct error *error)
{
    struct frame_file *file = frame_file_create(run_directory, "aggregator", error);
    if (!file)
        return NULL;
    struct store *store = allocate(sizeof *store);
    store->file = file;
    uv_check_init(loop, &store->after_reads);
    store->after_reads.data = store;
    uv_check_start(&store->after_reads, on_reads_done);
    return store;
}

static void on_closed(uv_handle_t *check)
{
    free(check->data);
}

void store_destroy(struct store *store)
{
    frame_file_close(store->file);
    uv_close((uv_handle_t *)&store->after_reads, on_closed);
}

void store_deposit(struct store *store, struct depositor *depositor, struct text frame,
                   uint64_t position)
{
    if (store->size + frame.size > BATCH_SIZE)
        commit(store);
    if (!store->file && !depositor->declined)
        answer(depositor, false);
    if (depositor->declined)
        return;
    memcpy(store->batch + store->size, frame.data, frame.size);
    store->size += frame.size;
    depositor->position = position;
    if (!depositor->owed)
        LIST_INSERT_HEAD(&store->owed, depositor, link);
    depositor->owed = true;
}

void store_forget(struct depositor *depositor)
{
    if (depositor->owed)
        LIST_REMOVE(depositor, link);
    depositor->owed = false;
}

void store_seal(struct store *store)
{
    commit(store);
    frame_file_close(store->file);
    store->file = NULL;
}
