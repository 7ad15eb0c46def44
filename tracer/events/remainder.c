#include "tracer/events/remainder.h"

#include <linux/aio_abi.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tracer/inspect/app_memory.h"
#include "tracer/inspect/descriptors.h"

#define TRANSFER_MAX (INT32_MAX & -getpagesize()) /* the kernel moves no more in one call */

static uint64_t message_flags(const struct raw_call *raw)
{
    int index = syscall_find_argument(syscall_row(raw->number), ARG_MESSAGE_FLAGS, 0);
    return index < 0 ? 0 : raw->arguments[index];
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

/* A vector or a message goes on as the call that takes one plain buffer. */
static void find_next_piece(struct remainder *rest, const struct actor *actor, int64_t done)
{
    const struct syscall *row = syscall_row(actor->raw.number);
    bool reads = row->traits & TRAIT_READS_ALL;
    uint64_t *arguments = rest->arguments;
    struct msghdr message = {.msg_iov = (void *)arguments[1], .msg_iovlen = arguments[2]};
    rest->number = reads ? SYSCALL_read : SYSCALL_write;
    if (row->arguments[1] == ARG_MESSAGE) {
        rest->number = reads ? SYSCALL_recvfrom : SYSCALL_sendto;
        if (!app_memory_read(actor->tid, arguments[1], &message, sizeof message))
            return;
        arguments[3] = message_flags(&actor->raw);
        arguments[4] = arguments[5] = 0;
    }
    struct iovec piece =
        next_piece(actor->tid, (uint64_t)message.msg_iov, message.msg_iovlen, done);
    arguments[1] = (uint64_t)piece.iov_base;
    arguments[2] = piece.iov_len;
    rest->size = (int64_t)piece.iov_len;
}

bool remainder_find(struct remainder *rest, const struct actor *actor, int64_t done)
{
    const struct syscall *row = syscall_row(actor->raw.number);
    if (!(row->traits & (TRAIT_READS_ALL | TRAIT_WRITES_ALL)) || done >= TRANSFER_MAX)
        return false;
    *rest = (struct remainder){.number = actor->raw.number};
    uint64_t *arguments = memcpy(rest->arguments, actor->raw.arguments, sizeof rest->arguments);
    int size = syscall_find_argument(row, ARG_SIZE, 0);
    if (row->role == ROLE_AIO_REAP) {
        rest->size = (int64_t)(arguments[1] -= done);
        arguments[2] -= done;
        arguments[3] += done * sizeof(struct io_event);
    } else if (size < 0) {
        find_next_piece(rest, actor, done);
    } else {
        rest->size = (int64_t)(arguments[size] -= done);
        if (row->arguments[size - 1] == ARG_BUFFER) /* the kernel moves a copy's offsets itself */
            arguments[size - 1] += done;
    }
    return rest->size > 0;
}

bool remainder_would_block(const struct actor *actor)
{
    const struct syscall *row = syscall_row(actor->raw.number);
    int fd = (int)actor->raw.arguments[0];
    uint64_t flags = message_flags(&actor->raw);
    if (flags & (MSG_DONTWAIT | MSG_PEEK))
        return false;
    if (row->role == ROLE_READ) {
        /* Most reads come up short, so ask the model before /proc. */
        const struct open_file *file = fd_table_get(actor->files, fd);
        return (!file || file->kind == FILE_UNTRIED || file->kind == FILE_DEVICE) &&
               descriptor_is_memory_device(actor->tid, fd);
    }
    if (row->role == ROLE_COPY)
        return !(row->traits & TRAIT_TARGET_FIRST) ||
               (descriptor_type(actor->tid, fd) != S_IFIFO && descriptor_blocks(actor->tid, fd));
    /* A short write to a file means no room, and another try could raise SIGXFSZ. */
    if (row->traits & TRAIT_WRITES_ALL)
        return descriptor_blocks(actor->tid, fd) && descriptor_type(actor->tid, fd) != S_IFREG;
    return !(row->traits & TRAIT_SOCKET) ||
           ((flags & MSG_WAITALL) && descriptor_blocks(actor->tid, fd) &&
            descriptor_is_stream_socket(actor->tid, fd));
}
