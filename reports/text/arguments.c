#include "reports/text/arguments.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "common/base/quote.h"
#include "filters/flags.h"
#include "reports/text/structures.h"

struct argument {
    const struct call_record *call;
    const struct syscall *row;
    int index;
    enum argument_type type;
    int64_t value;
    struct text text;
};

void put_descriptor(struct buffer *buffer, int64_t fd, struct text name)
{
    put_signed(buffer, fd);
    if (name.data)
        put_bracketed(buffer, name);
}

/* strace does not know where a read or write took place. It goes in a comment, as strace's own
 * remarks on arguments do. */
static void put_offset_comment(struct buffer *buffer, const struct call_record *call)
{
    if (call->transfer == TRANSFER_NONE || call->offset == UNKNOWN)
        return;
    put_string(buffer, " /* at ");
    put_signed(buffer, call->offset);
    put_string(buffer, " */");
}

static void show_signed(struct buffer *buffer, const struct argument *argument)
{
    if (argument->row->role == ROLE_MAP && argument->type == ARG_LONG)
        put_hex(buffer, argument->value);
    else
        put_signed(buffer, argument->value);
}

static void show_unsigned(struct buffer *buffer, const struct argument *argument)
{
    put_unsigned(buffer, argument->value);
}

static void show_hex(struct buffer *buffer, const struct argument *argument)
{
    if (!argument->value && argument->type == ARG_ADDRESS)
        put_string(buffer, "NULL");
    else
        put_hex(buffer, argument->value);
}

static void show_implied_offset(struct buffer *buffer, const struct argument *argument)
{
    int position = syscall_find_argument(argument->row, ARG_POSITION, argument->index);
    if (position < 0 || argument->call->arguments[position])
        put_offset_comment(buffer, argument->call);
}

static void show_buffer(struct buffer *buffer, const struct argument *argument)
{
    bool is_data = argument->row->role == ROLE_READ || argument->row->role == ROLE_WRITE;
    put_string(buffer, !argument->value ? "NULL" : is_data ? "\"\"..." : "...");
    if (is_data)
        show_implied_offset(buffer, argument);
}

static void show_iovec(struct buffer *buffer, const struct argument *argument)
{
    put_string(buffer, "[...]");
    if (argument->value != UNKNOWN) {
        put_string(buffer, " /* ");
        put_unsigned(buffer, argument->value);
        put_string(buffer, " bytes */");
    }
    show_implied_offset(buffer, argument);
}

static void show_fd(struct buffer *buffer, const struct argument *argument)
{
    const struct call_record *call = argument->call;
    bool is_own = argument->value == call->fd && call->fd >= 0;
    put_descriptor(buffer, argument->value,
                   argument->text.data || !is_own ? argument->text : call->path);
}

static void show_dirfd(struct buffer *buffer, const struct argument *argument)
{
    if (argument->value == AT_FDCWD)
        put_string(buffer, "AT_FDCWD");
    else
        put_signed(buffer, argument->value);
    if (argument->text.data)
        put_bracketed(buffer, argument->text);
}

static void show_position(struct buffer *buffer, const struct argument *argument)
{
    uint64_t base = argument->call->offset == UNKNOWN ? 0 : argument->call->offset;
    put_signed(buffer, (int64_t)(base + argument->value));
}

static void show_mode(struct buffer *buffer, const struct argument *argument)
{
    put_mode(buffer, argument->value);
}

static void show_open_flags(struct buffer *buffer, const struct argument *argument)
{
    if (argument->row->role == ROLE_OPEN || argument->value & O_ACCMODE)
        put_open_flags(buffer, argument->value);
    else
        put_names(buffer, open_flag_names, argument->value);
}

static void show_fcntl_value(struct buffer *buffer, const struct argument *argument)
{
    int64_t command = argument->call->arguments[argument->index - 1];
    if (argument->text.data)
        put_pointed_at(buffer, ARG_LOCK, argument->value, argument->text);
    else if (command == F_SETFL)
        put_open_flags(buffer, argument->value);
    else if (command == F_SETFD)
        put_names(buffer, descriptor_flag_names, argument->value);
    else if (command >= F_GET_RW_HINT && command <= F_SET_FILE_RW_HINT) /* these take a pointer */
        put_hex(buffer, argument->value);
    else
        put_signed(buffer, argument->value);
}

static void show_signal(struct buffer *buffer, const struct argument *argument)
{
    put_signal(buffer, argument->value);
}

/* The other types are pointers, or have a list of names. */
static void (*const shown_by[ARG_PATH])(struct buffer *, const struct argument *) = {
    [ARG_INT] = show_signed,
    [ARG_UNSIGNED] = show_unsigned,
    [ARG_LONG] = show_signed,
    [ARG_SIZE] = show_unsigned,
    [ARG_HEX] = show_hex,
    [ARG_ADDRESS] = show_hex,
    [ARG_OWNER] = show_signed,
    [ARG_TIMEOUT_MS] = show_signed,
    [ARG_BUFFER] = show_buffer,
    [ARG_TIMEOUT] = show_buffer,
    [ARG_MESSAGE] = show_buffer,
    [ARG_MESSAGE_FLAGS] = show_hex,
    [ARG_FD] = show_fd,
    [ARG_DIRFD] = show_dirfd,
    [ARG_POSITION] = show_position,
    [ARG_IOVEC] = show_iovec,
    [ARG_MODE] = show_mode,
    [ARG_OPEN_FLAGS] = show_open_flags,
    [ARG_FCNTL_VALUE] = show_fcntl_value,
    [ARG_SIGNAL] = show_signal,
};

static void put_argument(struct buffer *buffer, const struct argument *argument)
{
    if (argument->type >= ARG_PATH)
        put_pointed_at(buffer, argument->type, argument->value, argument->text);
    else if (shown_by[argument->type])
        shown_by[argument->type](buffer, argument);
    else
        put_names(buffer, argument_names(argument->type), argument->value);
}

/* Whether the kernel ignores this argument, given the one before it. */
static bool is_unused(const struct argument *argument)
{
    if (argument->type == ARG_NONE || !argument->index)
        return argument->type == ARG_NONE;
    int64_t before = argument->call->arguments[argument->index - 1];
    if (argument->type == ARG_FCNTL_VALUE)
        return before == F_GETFD || before == F_GETFL || before == F_GETOWN || before == F_GETSIG ||
               before == F_GETLEASE || before == F_GETPIPE_SZ || before == F_GET_SEALS;
    return argument->type == ARG_MODE &&
           argument->row->arguments[argument->index - 1] == ARG_OPEN_FLAGS &&
           !open_flags_take_mode(before);
}

static void put_request(struct buffer *buffer, const struct call_record *call)
{
    put_string(buffer, "{aio_lio_opcode=");
    put_names(buffer, request_names, call->arguments[3]);
    put_string(buffer, ", aio_fildes=");
    put_descriptor(buffer, call->fd, call->path);
    if (call->transfer != TRANSFER_NONE && call->arguments[4] != UNKNOWN) {
        put_string(buffer, ", aio_nbytes=");
        put_unsigned(buffer, call->arguments[4]);
    }
    if (call->transfer != TRANSFER_NONE && call->offset != UNKNOWN) {
        put_string(buffer, ", aio_offset=");
        put_signed(buffer, call->offset);
    }
    put_string(buffer, "} /* = ");
    if (call->arguments[5] == UNKNOWN)
        put_char(buffer, '?');
    else if (result_is_error(call->arguments[5]))
        put_errno(buffer, -call->arguments[5]);
    else
        put_signed(buffer, call->arguments[5]);
    put_string(buffer, " */");
}

static size_t put_submission(struct buffer *buffer, const struct call_record *call)
{
    put_hex(buffer, call->arguments[0]);
    put_string(buffer, ", ");
    put_signed(buffer, call->arguments[1]);
    put_string(buffer, ", [");
    put_request(buffer, call);
    put_char(buffer, ']');
    return buffer->size - 1;
}

size_t put_arguments(struct buffer *buffer, const struct call_record *call)
{
    if (call->flags & CALL_REQUEST)
        return put_submission(buffer, call);
    const struct syscall *row = syscall_row(call->number);
    size_t continuation_place = 0;
    bool source_shown = false;
    for (int i = 0; i < CALL_ARGUMENTS; i++) {
        struct argument argument = {call,          row, i, row->arguments[i], call->arguments[i],
                                    call->texts[i]};
        if (is_unused(&argument))
            break;
        if (i)
            put_string(buffer, ", ");
        put_argument(buffer, &argument);
        if (row->role != ROLE_COPY || argument.type != ARG_FD)
            continue;
        if (argument.value == call->fd && !source_shown) {
            put_offset_comment(buffer, call);
            source_shown = true;
        } else {
            continuation_place = buffer->size;
        }
    }
    return continuation_place;
}

void put_continuation(struct buffer *buffer, const struct call_record *call)
{
    if (call->flags & CALL_REQUEST) {
        put_string(buffer, ", ");
        put_request(buffer, call);
    } else {
        put_offset_comment(buffer, call);
    }
}
