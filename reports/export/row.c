#include "reports/export/row.h"

#include "common/path_resolve.h"
#include "reports/run/transfer.h"

static struct text second_path(const struct call_record *call, int index, struct buffer *scratch)
{
    bool has_dirfd = syscall_row(call->number)->arguments[index - 1] == ARG_DIRFD;
    struct text directory = call->texts[has_dirfd ? index - 1 : WORKING_DIRECTORY_TEXT];
    struct text name = call->texts[index];
    if (!name.size)
        return (struct text){0};
    return path_resolve(buffer_room(scratch, directory.size + name.size + 2), directory, name);
}

static struct row row_of_call(const struct call_record *call, struct buffer *scratch)
{
    const struct syscall *syscall = syscall_row(call->number);
    bool failed = result_is_error(call->result);
    struct row row = {.call = syscall->name,
                      .duration = call->duration,
                      .result = failed ? -1 : call->result,
                      .error_number = failed ? (int)-call->result : 0,
                      .has_path = call->path.data || call->fd >= 0,
                      .path = call->path,
                      .fd = call->fd,
                      .offset = call->offset,
                      .bytes = call->bytes};
    if (call_is_transfer(call)) {
        row.operation = call->transfer == TRANSFER_READ ? "read" : "write";
        return row;
    }
    int first = syscall_find_argument(syscall, ARG_PATH, 0);
    int second = first < 0 ? -1 : syscall_find_argument(syscall, ARG_PATH, first + 1);
    row.has_path |= first >= 0;
    row.has_new_path = second >= 0;
    if (row.has_new_path)
        row.new_path = second_path(call, second, scratch);
    return row;
}

struct row row_of(const struct record *record, struct buffer *scratch)
{
    return record->kind == RECORD_CALL ? row_of_call(&record->call, scratch) : (struct row){0};
}
