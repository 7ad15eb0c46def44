#include "reports/export/row.h"

#include "filters/uring_operation.h"
#include "reports/reader/files.h"
#include "reports/reader/transfer.h"

/* Where a call's range is among its arguments, from 1. */
static const struct range_arguments {
    uint8_t offset, length;
} range_arguments[SYSCALL_LIMIT] = {
    [SYSCALL_mmap] = {6, 2},      [SYSCALL_truncate] = {0, 2},  [SYSCALL_ftruncate] = {0, 2},
    [SYSCALL_fallocate] = {3, 4}, [SYSCALL_fadvise64] = {2, 3}, [SYSCALL_sync_file_range] = {2, 3},
    [SYSCALL_readahead] = {2, 3},
};

static void fill_details(struct row *row, const struct call_record *call, int role)
{
    const struct range_arguments *range = &range_arguments[syscall_row_number(call->number)];
    if (range->offset)
        row->range_offset = call->arguments[range->offset - 1];
    if (range->length)
        row->length = call->arguments[range->length - 1];
    if (role == ROLE_OPEN)
        row->open_flags = call_open_flags(call);
    if (role == ROLE_FCNTL)
        row->command = call->arguments[1];
}

/* Member by member, for building a row and then copying it would stall the CPU at every event. */
static void fill_from_call(struct row *row, const struct call_record *call, struct buffer *scratch)
{
    const struct syscall *syscall = syscall_row(call->number);
    bool failed = result_is_error(call->result);
    row->call = syscall_row(call_made(call))->name;
    row->request = call->request ? uring_request_name(call) : NULL;
    row->is_request = call_is_request(call);
    row->result = failed ? -1 : call->result;
    row->error_number = failed ? (int)-call->result : 0;
    row->has_path |= call->fd >= 0;
    row->fd = call->flags & CALL_USES_SLOT ? -1 : call->fd;
    if (call_is_transfer(call)) {
        row->operation = call->transfer == TRANSFER_READ ? "read" : "write";
        row->size = call_size_asked(call);
        return;
    }
    fill_details(row, call, syscall->role);
    int first = syscall_find_argument(syscall, ARG_PATH, 0);
    int second = first < 0 ? -1 : syscall_find_argument(syscall, ARG_PATH, first + 1);
    row->has_path |= first >= 0;
    row->has_new_path = second >= 0;
    if (row->has_new_path)
        row->new_path = call_new_path(call, scratch);
}

static void fill_from_library_call(struct row *row, const struct call_record *call,
                                   const struct site *site)
{
    const int64_t *arguments = call->arguments;
    bool only_receives = arguments[LIBRARY_PEER] == UNKNOWN;
    row->call = site->function;
    row->result = call->result;
    row->fd = -1;
    row->site = site->location;
    row->comm = arguments[LIBRARY_COMM];
    row->peer = arguments[only_receives ? LIBRARY_SOURCE : LIBRARY_PEER];
    row->tag = arguments[only_receives ? LIBRARY_SOURCE_TAG : LIBRARY_TAG];
    row->source = only_receives ? UNKNOWN : arguments[LIBRARY_SOURCE];
    row->source_tag = only_receives ? UNKNOWN : arguments[LIBRARY_SOURCE_TAG];
}

void row_fill(struct row *row, const struct run *run, const struct event *event,
              struct buffer *scratch)
{
    static const struct row empty = {.open_flags = UNKNOWN,
                                     .size = UNKNOWN,
                                     .range_offset = UNKNOWN,
                                     .length = UNKNOWN,
                                     .command = UNKNOWN};
    *row = empty;
    if (event->record->kind != RECORD_CALL)
        return;
    const struct call_record *call = &event->record->call;
    const struct int_map *sites = &event->stream->sites;
    row->duration = call->duration;
    row->has_path = call->path.data;
    row->path = call->path;
    uint32_t file = run_file_of(run, event->stream, event->record);
    row->file = file ? file : UNKNOWN;
    row->offset = call->offset;
    row->bytes = call->bytes;
    row->completed = call->latency > 0 ? event_time_after(event, call->latency) : UNKNOWN;
    if (record_is_library_call(event->record))
        fill_from_library_call(row, call, site_find(sites, call->arguments[LIBRARY_SITE]));
    else
        fill_from_call(row, call, scratch);
    if (call_enclosing_site(call))
        row->within = site_find(sites, call_enclosing_site(call))->function;
}
