#include "reports/export/row.h"

#include "common/base/path_resolve.h"
#include "reports/reader/transfer.h"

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

static struct row row_of_library_call(const struct call_record *call, const struct site *site)
{
    const int64_t *arguments = call->arguments;
    bool only_receives = arguments[LIBRARY_PEER] == UNKNOWN;
    return (struct row){.call = site->function,
                        .duration = call->duration,
                        .result = call->result,
                        .has_path = call->path.data,
                        .path = call->path,
                        .fd = -1,
                        .offset = call->offset,
                        .bytes = call->bytes,
                        .site = site->location,
                        .comm = arguments[LIBRARY_COMM],
                        .peer = arguments[only_receives ? LIBRARY_SOURCE : LIBRARY_PEER],
                        .tag = arguments[only_receives ? LIBRARY_SOURCE_TAG : LIBRARY_TAG],
                        .source = only_receives ? UNKNOWN : arguments[LIBRARY_SOURCE],
                        .source_tag = only_receives ? UNKNOWN : arguments[LIBRARY_SOURCE_TAG]};
}

struct row row_of(const struct event *event, struct buffer *scratch)
{
    if (event->record->kind != RECORD_CALL)
        return (struct row){0};
    const struct call_record *call = &event->record->call;
    const struct int_map *sites = &event->stream->sites;
    struct row row =
        record_is_library_call(event->record)
            ? row_of_library_call(call, site_find(sites, call->arguments[LIBRARY_SITE]))
            : row_of_call(call, scratch);
    if (call_enclosing_site(call))
        row.within = site_find(sites, call_enclosing_site(call))->function;
    return row;
}
