#include "reports/text/trace_line.h"

#include <fcntl.h>
#include <sys/wait.h>

#include "common/base/quote.h"
#include "filters/flags.h"
#include "filters/uring_operation.h"
#include "reports/reader/sites.h"
#include "reports/text/arguments.h"
#include "reports/text/library_line.h"
#include "reports/text/structures.h"

enum {
    PID_WIDTH = 5,
    RESULT_COLUMN = 40,
};

static const char *const restart_meanings[] = {
    [ERESTARTSYS] = "To be restarted if SA_RESTART is set",
    [ERESTARTNOINTR] = "To be restarted",
    [ERESTARTNOHAND] = "To be restarted if no handler",
    [ERESTART_RESTARTBLOCK] = "Interrupted by signal",
};

static void put_failure(struct buffer *buffer, int code)
{
    const char *meaning = code <= ERESTART_RESTARTBLOCK ? restart_meanings[code] : NULL;
    put_string(buffer, meaning ? "? " : "-1 ");
    put_errno(buffer, code);
    put_string(buffer, " (");
    put_string(buffer, meaning ? meaning : strerror(code));
    put_char(buffer, ')');
}

static void put_fcntl_result(struct buffer *buffer, const struct call_record *call)
{
    int64_t command = call->arguments[1];
    if (command == F_DUPFD || command == F_DUPFD_CLOEXEC) {
        put_descriptor(buffer, call->result, call->path);
    } else if (command == F_GETFL || (command == F_GETFD && call->result)) {
        put_hex(buffer, call->result);
        put_string(buffer, " (flags ");
        if (command == F_GETFL)
            put_open_flags(buffer, call->result);
        else
            put_names(buffer, descriptor_flag_names, call->result);
        put_char(buffer, ')');
    } else {
        put_signed(buffer, call->result);
    }
}

static void put_result(struct buffer *buffer, const struct syscall *row,
                       const struct call_record *call)
{
    if (call->result == UNKNOWN)
        put_char(buffer, '?');
    else if (result_is_error(call->result))
        put_failure(buffer, (int)-call->result);
    else if (row->role == ROLE_OPEN || row->role == ROLE_DUP)
        put_descriptor(buffer, call->request ? call->fd : call->result, call->path);
    else if (row->role == ROLE_FCNTL)
        put_fcntl_result(buffer, call);
    else if (row->traits & TRAIT_HEX_RESULT)
        put_hex(buffer, call->result);
    else if (row->arguments[0] == ARG_MODE) /* umask */
        put_octal(buffer, call->result);
    else
        put_signed(buffer, call->result);
}

static void put_duration(struct buffer *buffer, const struct call_record *call)
{
    if (call->duration < 0)
        return;
    put_string(buffer, " <");
    put_seconds(buffer, call->duration);
    put_char(buffer, '>');
}

/* Returns what put_arguments does. */
static size_t put_call(struct buffer *buffer, const struct call_record *call, size_t line_start)
{
    const struct syscall *row = syscall_row(call->number);
    put_string(buffer, syscall_row(call_made(call))->name);
    put_char(buffer, '(');
    if (call->request)
        put_format(buffer, "/* %s%s */ ", uring_request_name(call),
                   call->flags & CALL_USES_SLOT ? ", in a slot" : "");
    size_t continuation_place = put_arguments(buffer, call);
    if (call->result == UNKNOWN && !call->request && !(row->traits & TRAIT_NO_RETURN))
        put_string(buffer, " <unfinished ...>");
    put_string(buffer, ") ");
    put_padding(buffer, line_start + RESULT_COLUMN);
    put_string(buffer, "= ");
    put_result(buffer, row, call);
    put_duration(buffer, call);
    if (call->request && call->latency > 0) {
        put_string(buffer, " completed after ");
        put_seconds(buffer, call->latency);
    }
    return continuation_place;
}

static void put_library_call(struct buffer *buffer, const struct call_record *call,
                             size_t line_start, const struct int_map *sites)
{
    const struct site *site = site_find(sites, call->arguments[LIBRARY_SITE]);
    put_string(buffer, site->function);
    put_char(buffer, '(');
    put_library_arguments(buffer, call);
    put_string(buffer, call->duration == UNKNOWN ? " <unfinished ...>) " : ") ");
    put_padding(buffer, line_start + RESULT_COLUMN);
    put_string(buffer, "= ");
    if (call->result == UNKNOWN)
        put_char(buffer, '?');
    else if (call->result > UINT32_MAX) /* most likely a pointer */
        put_hex(buffer, call->result);
    else
        put_signed(buffer, call->result);
    put_duration(buffer, call);
    put_string(buffer, " at ");
    put_quoted_if_needed(buffer, text_of(site->location));
}

static void put_delivery(struct buffer *buffer, int64_t signal, int64_t code)
{
    put_string(buffer, "--- ");
    put_signal(buffer, signal);
    put_string(buffer, " {si_signo=");
    put_signal(buffer, signal);
    put_string(buffer, ", si_code=");
    put_names(buffer, signal_code_names(signal, code), code);
    put_string(buffer, "} ---");
}

void put_wait_status(struct buffer *buffer, int64_t stored)
{
    int wait_status = (int)stored;
    if (stored == UNKNOWN) {
        put_string(buffer, "went on under a tracer of its own");
    } else if (WIFSIGNALED(wait_status)) {
        put_string(buffer, "killed by ");
        put_signal(buffer, WTERMSIG(wait_status));
        put_string(buffer, WCOREDUMP(wait_status) ? " (core dumped)" : "");
    } else {
        put_string(buffer, "exited with ");
        put_unsigned(buffer, WEXITSTATUS(wait_status));
    }
}

static void continue_line(struct buffer *buffer, size_t tail, const struct call_record *call)
{
    size_t old_size = buffer->size;
    put_continuation(buffer, call);
    size_t added = buffer->size - old_size;
    /* The tail and the new text change places, by way of the room after them. */
    char *place = buffer_room(buffer, tail) - added - tail;
    memcpy(place + tail + added, place, tail);
    memmove(place, place + tail, added + tail);
}

bool trace_line_takes(const struct open_line *line, const struct record *record)
{
    return record->kind == RECORD_CALL && record->call.flags & CALL_CONTINUES && line->tail &&
           line->tid == record->tid && line->time == record->time;
}

void put_trace_line(struct buffer *buffer, struct open_line *line, const struct record *record,
                    int64_t wall_offset, const struct int_map *sites)
{
    enum record_kind kind = record->kind;
    if (kind != RECORD_CALL && kind != RECORD_SIGNAL && kind != RECORD_PROCESS_END)
        return;
    if (trace_line_takes(line, record)) {
        continue_line(buffer, line->tail, &record->call);
        return;
    }
    size_t start = buffer->size, continuation_place = 0;
    put_signed(buffer, kind == RECORD_PROCESS_END ? record->pid : record->tid);
    put_padding(buffer, start + PID_WIDTH);
    put_char(buffer, ' ');
    put_seconds(buffer, (uint64_t)record->time + wall_offset);
    put_char(buffer, ' ');
    if (kind == RECORD_CALL) {
        if (record_is_library_call(record))
            put_library_call(buffer, &record->call, start, sites);
        else
            continuation_place = put_call(buffer, &record->call, start);
        if (call_enclosing_site(&record->call)) {
            put_string(buffer, " in ");
            put_string(buffer, site_find(sites, call_enclosing_site(&record->call))->function);
        }
    } else if (kind == RECORD_SIGNAL) {
        put_delivery(buffer, record->signal.number, record->signal.code);
    } else {
        put_string(buffer, "+++ ");
        put_wait_status(buffer, record->process_end.wait_status);
        put_string(buffer, " +++");
    }
    put_char(buffer, '\n');
    *line = (struct open_line){continuation_place ? buffer->size - continuation_place : 0,
                               record->tid, record->time};
}
