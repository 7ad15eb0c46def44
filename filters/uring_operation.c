#include "filters/uring_operation.h"

static const struct uring_operation operations[URING_CODES] = {
#define OPERATION(code, name, call, handling, ...)                                                 \
    [code] = {#name, SYSCALL_##call, handling, {__VA_ARGS__}},
#include "filters/uring_operations.def"
#undef OPERATION
};

const struct uring_operation *uring_operation_of(int64_t code)
{
    return (uint64_t)code < URING_CODES && operations[code].name ? &operations[code] : NULL;
}

const char *uring_request_name(const struct call_record *call)
{
    const struct uring_operation *operation = uring_operation_of(call->request);
    return operation ? operation->name : syscall_row(call->number)->name;
}
