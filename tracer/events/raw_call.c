#include "tracer/events/raw_call.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "common/base/memory.h"
#include "filters/arch/native.h"
#include "tracer/inspect/app_memory.h"
#include "tracer/shared/aio_block.h"
#include "tracer/shared/lock_command.h"
#include "tracer/shared/ring.h"

enum {
    SUBMITTED_REQUESTS_MAX = 65536
};

static struct text *part_of(struct raw_call *call, unsigned bit)
{
    return bit == REQUEST_BIT   ? &call->request
           : bit == OUTCOME_BIT ? &call->outcome
                                : &call->memory[__builtin_ctz(bit)];
}

static void keep(struct raw_call *call, unsigned bit, struct text copy)
{
    if (!copy.data)
        return;
    *part_of(call, bit) = copy;
    call->copied |= bit;
}

/* Up to the first that cannot be read, where the kernel will stop too. */
static struct text copy_requests(const struct raw_call *call, pid_t tid)
{
    struct aio_block *blocks = NULL;
    size_t count = 0;
    uint64_t address;
    for (struct iocb given; (int64_t)count < (int64_t)call->arguments[1] &&
                            count < SUBMITTED_REQUESTS_MAX &&
                            app_memory_read(tid, call->arguments[2] + count * sizeof address,
                                            &address, sizeof address) &&
                            app_memory_read(tid, address, &given, sizeof given);) {
        struct aio_block block = aio_block_of(&given, address);
        if (aio_is_vectored(block.opcode))
            block.size = app_memory_sum_iovec(tid, given.aio_buf, block.size);
        ARRAY_APPEND(blocks, count, block);
    }
    return (struct text){(char *)blocks, count * sizeof *blocks};
}

static struct text copy_value(const void *value, size_t size)
{
    return (struct text){copy_bytes(value, size), size};
}

static struct text copy_lock(pid_t tid, uint64_t address)
{
    struct flock given;
    if (!app_memory_read(tid, address, &given, sizeof given))
        return (struct text){0};
    struct flock *lock = allocate(sizeof *lock);
    lock_copy_request(lock, &given);
    return (struct text){(char *)lock, sizeof *lock};
}

static struct text copy_input(const struct raw_call *call, pid_t tid, int index)
{
    uint64_t address = call->arguments[index];
    switch (syscall_row(call->number)->arguments[index]) {
    case ARG_PATH:
    case ARG_STRING:
        return app_memory_copy_string(tid, address);
    case ARG_OFFSET_POINTER:
        return app_memory_copy(tid, address, sizeof(int64_t));
    case ARG_OPEN_HOW: {
        struct text how = app_memory_copy(tid, address, 3 * sizeof(uint64_t));
        if (how.data)
            *(uint64_t *)how.data = open_flags_from_native(*(const uint64_t *)how.data);
        return how;
    }
    case ARG_FCNTL_VALUE:
        return is_lock_command(call->arguments[index - 1]) ? copy_lock(tid, address)
                                                           : (struct text){0};
    case ARG_IOVEC: {
        int64_t sum = app_memory_sum_iovec(tid, address, call->arguments[index + 1]);
        return copy_value(&sum, sizeof sum);
    }
    default:
        return (struct text){0};
    }
}

void raw_call_copy_inputs(struct raw_call *call, pid_t tid)
{
    for (int i = 0; i < CALL_ARGUMENTS; i++) {
        call->memory[i] = (struct text){0};
        if (call->arguments[i])
            keep(call, 1U << i, copy_input(call, tid, i));
    }
    if (syscall_row(call->number)->role == ROLE_AIO_SUBMIT)
        keep(call, REQUEST_BIT, copy_requests(call, tid));
}

/* A call that the recorder has handed over may have moved them on before they were first read. */
static void recover_offsets(struct raw_call *call, pid_t tid)
{
    for (int i = 0; i < CALL_ARGUMENTS; i++) {
        uint64_t after;
        if (syscall_row(call->number)->arguments[i] == ARG_OFFSET_POINTER &&
            call->copied & 1U << i &&
            app_memory_read(tid, call->arguments[i], &after, sizeof after))
            *(uint64_t *)call->memory[i].data = after - call->result;
    }
}

void raw_call_copy_outputs(struct raw_call *call, pid_t tid)
{
    call->outcome = (struct text){0};
    if (syscall_row(call->number)->role == ROLE_AIO_REAP && call->result > 0)
        keep(call, OUTCOME_BIT,
             app_memory_copy(tid, call->arguments[3], call->result * sizeof(struct io_event)));
    if (syscall_row(call->number)->role == ROLE_COPY && call->result > 0)
        recover_offsets(call, tid);
    for (int i = 0; call->result == 0 && i < CALL_ARGUMENTS; i++) {
        enum argument_type type = syscall_row(call->number)->arguments[i];
        struct stat plain;
        struct statx extended;
        struct file_status status;
        if (type == ARG_STAT && app_memory_read(tid, call->arguments[i], &plain, sizeof plain))
            status = (struct file_status){plain.st_mode, plain.st_size};
        else if (type == ARG_STATX &&
                 app_memory_read(tid, call->arguments[i], &extended, sizeof extended))
            status = (struct file_status){extended.stx_mode, (int64_t)extended.stx_size};
        else
            continue;
        keep(call, 1U << i, copy_value(&status, sizeof status));
    }
}

void raw_call_release_copies(struct raw_call *call)
{
    for (; call->copied; call->copied &= call->copied - 1) {
        struct text *part = part_of(call, call->copied & -call->copied);
        free((char *)part->data);
        *part = (struct text){0};
    }
}
