#include "reports/analysis/scope.h"

#include "common/format/library_call.h"
#include "filters/uring_operation.h"

bool scope_takes(const struct scope *scope, const struct event *event)
{
    const struct selection *selection = &scope->selection;
    const struct record *record = event->record;
    static const struct text none;
    if (record->kind == RECORD_MAPPED)
        return selection_takes(selection, event->time, "mmap", record->mapped.path, none);
    if (record->kind == RECORD_SAMPLE)
        return !record->sample.path.data ||
               selection_takes(selection, event->time, syscall_row(record->sample.number)->name,
                               record->sample.path, none);
    if (record->kind == RECORD_SITE_COUNTS)
        return selection_takes_time(selection, event->time);
    int role = syscall_row(record->call.number)->role;
    if (record->kind != RECORD_CALL)
        return true;
    if (record_is_library_call(record) || role == ROLE_AIO_REAP || role == ROLE_URING_ENTER)
        return selection_takes_time(selection, event->time);
    return selection_takes(selection, event->time, syscall_row(call_made(&record->call))->name,
                           record->call.path, none);
}
