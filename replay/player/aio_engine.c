#include <errno.h>
#include <linux/aio_abi.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "replay/player/engine.h"

struct aio {
    aio_context_t context;
    uint32_t depth, added;
    struct iocb *blocks, **batch; /* the first by tag */
    struct io_event *events;
};

static void *create(uint32_t depth)
{
    aio_context_t context = 0;
    if (syscall(SYS_io_setup, depth, &context) < 0)
        return NULL;
    struct aio aio = {context, depth, .blocks = allocate(depth * sizeof(struct iocb)),
                      .batch = allocate(depth * sizeof(struct iocb *)),
                      .events = allocate(depth * sizeof(struct io_event))};
    return copy_bytes(&aio, sizeof aio);
}

static void add(void *state, const struct engine_request *request)
{
    struct aio *aio = state;
    struct iocb *block = aio->batch[aio->added++] = &aio->blocks[request->tag];
    bool is_vector = request->piece_count > 1;
    *block = (struct iocb){.aio_data = request->tag, .aio_fildes = request->fd};
    if (request->action >= DO_SYNC) {
        block->aio_lio_opcode = request->action == DO_SYNC ? IOCB_CMD_FSYNC : IOCB_CMD_FDSYNC;
        return;
    }
    block->aio_lio_opcode = request->action == DO_READ
                                ? (is_vector ? IOCB_CMD_PREADV : IOCB_CMD_PREAD)
                                : (is_vector ? IOCB_CMD_PWRITEV : IOCB_CMD_PWRITE);
    block->aio_buf = is_vector ? (uintptr_t)request->pieces : (uintptr_t)request->pieces->iov_base;
    block->aio_nbytes = is_vector ? (size_t)request->piece_count : request->pieces->iov_len;
    block->aio_offset = request->offset;
}

static int submit(void *state)
{
    struct aio *aio = state;
    for (long sent = 0, more; sent < aio->added; sent += more)
        if ((more = syscall(SYS_io_submit, aio->context, aio->added - sent, aio->batch + sent)) <=
            0)
            return -1;
    aio->added = 0;
    return 0;
}

static int reap(void *state, uint32_t least, completion_handler *handle, void *context)
{
    struct aio *aio = state;
    long count =
        syscall(SYS_io_getevents, aio->context, (long)least, (long)aio->depth, aio->events, NULL);
    for (long i = 0; i < count; i++)
        handle(context, aio->events[i].data, aio->events[i].res);
    return count < 0 && errno != EINTR ? -1 : 0;
}

static void destroy(void *state)
{
    struct aio *aio = state;
    syscall(SYS_io_destroy, aio->context);
    free(aio->blocks);
    free(aio->batch);
    free(aio->events);
    free(aio);
}

const struct engine aio_engine = {create, add, submit, reap, destroy};
