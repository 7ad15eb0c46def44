/* A request of io_submit, as both engines copy it. */
#pragma once

#include <linux/aio_abi.h>
#include <stdbool.h>
#include <stdint.h>

struct aio_block {
    uint64_t address, data; /* what a completion names it by */
    int64_t offset, size;
    int32_t fd;
    uint16_t opcode, flags;
};

static inline bool aio_is_vectored(int opcode)
{
    return opcode == IOCB_CMD_PREADV || opcode == IOCB_CMD_PWRITEV;
}

/* A vectored one is left with the number of its pieces for its size. */
static inline struct aio_block aio_block_of(const struct iocb *given, uint64_t address)
{
    return (struct aio_block){address,
                              given->aio_data,
                              given->aio_offset,
                              (int64_t)given->aio_nbytes,
                              (int32_t)given->aio_fildes,
                              given->aio_lio_opcode,
                              (uint16_t)given->aio_rw_flags};
}
