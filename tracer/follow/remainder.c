#include "tracer/follow/remainder.h"

#include <linux/aio_abi.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "common/base/memory.h"
#include "tracer/inspect/app_memory.h"
#include "tracer/inspect/descriptors.h"

enum {
    TRANSFER_MAX = 0x7ffff000, /* the kernel moves no more in one call */
    NO_FLAGS = -1
};

enum shape {
    BUFFER,  /* at `index`, followed by its size */
    VECTOR,  /* at `index`, followed by its count */
    MESSAGE, /* a msghdr at `index` */
    COPY,    /* only a size at `index`: the kernel moves the offsets */
    EVENTS,
};

static const struct partial_call {
    int number;
    enum shape shape;
    int index;
    int piece_number; /* the call for a plain buffer */
    int flags_index;
} partial_calls[] = {
    {SYS_read, BUFFER, 1, SYS_read, NO_FLAGS},
    {SYS_write, BUFFER, 1, SYS_write, NO_FLAGS},
    {SYS_getrandom, BUFFER, 0, SYS_getrandom, NO_FLAGS},
    {SYS_sendto, BUFFER, 1, SYS_sendto, 3},
    {SYS_recvfrom, BUFFER, 1, SYS_recvfrom, 3},
    {SYS_readv, VECTOR, 1, SYS_read, NO_FLAGS},
    {SYS_writev, VECTOR, 1, SYS_write, NO_FLAGS},
    {SYS_sendmsg, MESSAGE, 1, SYS_sendto, 2},
    {SYS_recvmsg, MESSAGE, 1, SYS_recvfrom, 2},
    {SYS_sendfile, COPY, 3, SYS_sendfile, NO_FLAGS},
    {SYS_copy_file_range, COPY, 4, SYS_copy_file_range, NO_FLAGS},
    {SYS_io_getevents, EVENTS, 1, SYS_io_getevents, NO_FLAGS},
    {SYS_io_pgetevents, EVENTS, 1, SYS_io_pgetevents, NO_FLAGS},
};

static const struct partial_call *find_partial_call(int number)
{
    for (size_t i = 0; i < COUNT_OF(partial_calls); i++)
        if (partial_calls[i].number == number)
            return &partial_calls[i];
    return NULL;
}

static struct iovec next_piece(pid_t tid, uint64_t address, uint64_t count, uint64_t done)
{
    struct iovec vector[IOVEC_MAX];
    if (!app_memory_read_iovec(tid, address, count, vector))
        return (struct iovec){0};
    for (uint64_t i = 0; i < count; done -= vector[i++].iov_len)
        if (done < vector[i].iov_len)
            return (struct iovec){(char *)vector[i].iov_base + done, vector[i].iov_len - done};
    return (struct iovec){0};
}

static void find_next_piece(struct remainder *rest, const struct partial_call *call, pid_t tid,
                            int64_t done)
{
    uint64_t *arguments = rest->arguments;
    struct msghdr message = {.msg_iov = (void *)arguments[1], .msg_iovlen = arguments[2]};
    if (call->shape == MESSAGE) {
        if (!app_memory_read(tid, arguments[1], &message, sizeof message))
            return;
        arguments[3] = arguments[call->flags_index];
        arguments[4] = arguments[5] = 0;
    }
    struct iovec piece = next_piece(tid, (uint64_t)message.msg_iov, message.msg_iovlen, done);
    arguments[1] = (uint64_t)piece.iov_base;
    arguments[2] = piece.iov_len;
    rest->size = (int64_t)piece.iov_len;
}

bool remainder_find(struct remainder *rest, const struct actor *actor, int64_t done)
{
    const struct partial_call *call = find_partial_call(actor->raw.number);
    if (!call || done >= TRANSFER_MAX)
        return false;
    *rest = (struct remainder){.number = call->piece_number};
    uint64_t *arguments = memcpy(rest->arguments, actor->raw.arguments, sizeof rest->arguments);
    uint64_t *first = &arguments[call->index];
    if (call->shape == VECTOR || call->shape == MESSAGE) {
        find_next_piece(rest, call, actor->tid, done);
    } else if (call->shape == BUFFER) {
        first[0] += done;
        rest->size = (int64_t)(first[1] -= done);
    } else {
        rest->size = (int64_t)(first[0] -= done);
    }
    if (call->shape == EVENTS) {
        arguments[2] -= done;
        arguments[3] += done * sizeof(struct io_event);
    }
    return rest->size > 0;
}

bool remainder_would_block(const struct actor *actor)
{
    const struct raw_call *raw = &actor->raw;
    const struct partial_call *call = find_partial_call(raw->number);
    int fd = (int)raw->arguments[0];
    uint64_t flags = call->flags_index == NO_FLAGS ? 0 : raw->arguments[call->flags_index];
    if (flags & (MSG_DONTWAIT | MSG_PEEK))
        return false;
    switch (call->piece_number) {
    case SYS_read: {
        /* Most reads come up short, so ask the model before /proc. */
        const struct open_file *file = fd_table_get(actor->files, fd);
        return (!file || file->kind == FILE_UNTRIED || file->kind == FILE_DEVICE) &&
               descriptor_is_memory_device(actor->tid, fd);
    }
    case SYS_recvfrom:
        return (flags & MSG_WAITALL) && descriptor_blocks(actor->tid, fd) &&
               descriptor_is_stream_socket(actor->tid, fd);
    case SYS_sendfile:
        return descriptor_type(actor->tid, fd) != S_IFIFO && descriptor_blocks(actor->tid, fd);
    case SYS_write:
    case SYS_sendto:
        /* A short write to a file means no room, and another try could raise SIGXFSZ. */
        return descriptor_blocks(actor->tid, fd) && descriptor_type(actor->tid, fd) != S_IFREG;
    default:
        return true;
    }
}
