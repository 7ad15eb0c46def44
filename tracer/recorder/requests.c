/* Asynchronous requests, and their completions. */
#include "tracer/recorder/recorder.h"
#include "tracer/shared/aio_block.h"

/* Before the call: once it is submitted, another thread may reap a request and use it again. */
bool copy_requests(const struct recorded_call *call)
{
    struct ring *ring = call->ring;
    const struct iocb *const *given = (const struct iocb *const *)call->arguments[2];
    struct aio_block *blocks = part_begin(call->record);
    uint64_t count = call->arguments[1];
    if (count > RING_CAPACITY_MAX || !part_fits(call, count * sizeof *blocks) ||
        !memory_is_there(ring, (uint64_t)given, count * sizeof(uint64_t)))
        return false;
    for (uint64_t i = 0; i < count; i++) {
        if (!memory_is_there(ring, (uint64_t)given[i], sizeof(struct iocb)))
            return false;
        blocks[i] = aio_block_of(given[i], (uint64_t)given[i]);
        if (!descriptor_is_known(ring, blocks[i].fd))
            return false;
        if (aio_is_vectored(blocks[i].opcode))
            blocks[i].size = sum_iovec(ring, given[i]->aio_buf, blocks[i].size);
    }
    part_end(call->record, REQUEST_BIT, count * sizeof *blocks);
    return true;
}

bool copy_completions(const struct recorded_call *call)
{
    uint64_t size = call->ring->result * sizeof(struct io_event);
    if (call->ring->result <= 0)
        return true;
    if (!part_fits(call, size))
        return false;
    const struct io_event *events = (const struct io_event *)call->arguments[3];
    struct io_event *copies = part_begin(call->record);
    for (int64_t i = 0; i < call->ring->result; i++)
        copies[i] = events[i];
    part_end(call->record, OUTCOME_BIT, size);
    return true;
}
