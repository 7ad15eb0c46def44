#include "filters/syscall.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "common/base/path_resolve.h"

static struct syscall table[SYSCALL_LIMIT] = {
#define ROW(number, name, role, traits, ...) [number] = {#name, role, traits, {__VA_ARGS__}},
#include "filters/syscalls.def"
#undef ROW
    [SYSCALL_OUT_OF_RANGE] = {.name = "syscall_out_of_range", .traits = TRAIT_STOPS},
    [SYSCALL_FOREIGN] = {.name = "syscall_32bit", .traits = TRAIT_STOPS},
};

/* A call newer than the table may do anything, so it never runs in the recorder. */
__attribute__((constructor)) static void fill_missing_rows(void)
{
    static char names[SYSCALL_LIMIT][sizeof "syscall_511"];
    for (unsigned number = 0; number < SYSCALL_LIMIT; number++) {
        if (table[number].name)
            continue;
        snprintf(names[number], sizeof names[number], "syscall_%u", number);
        table[number] = (struct syscall){.name = names[number], .traits = TRAIT_STOPS};
        memset(table[number].arguments, ARG_HEX, CALL_ARGUMENTS);
    }
}

const struct syscall *syscall_row(int64_t number)
{
    return &table[(uint64_t)number < SYSCALL_LIMIT ? number : SYSCALL_OUT_OF_RANGE];
}

int syscall_find_argument(const struct syscall *row, enum argument_type type, int from)
{
    for (int i = from; i < CALL_ARGUMENTS; i++)
        if (row->arguments[i] == type)
            return i;
    return -1;
}

int64_t call_open_flags(const struct call_record *call)
{
    const struct syscall *row = syscall_row(call->number);
    int plain = syscall_find_argument(row, ARG_OPEN_FLAGS, 0);
    int how = syscall_find_argument(row, ARG_OPEN_HOW, 0);
    int64_t flags = plain >= 0 ? call->arguments[plain] : O_WRONLY | O_CREAT | O_TRUNC; /* creat */
    if (how >= 0 && call->texts[how].size >= sizeof flags)
        memcpy(&flags, call->texts[how].data, sizeof flags);
    return flags;
}

int64_t call_open_mode(const struct call_record *call)
{
    const struct syscall *row = syscall_row(call->number);
    int plain = syscall_find_argument(row, ARG_MODE, 0);
    int how = syscall_find_argument(row, ARG_OPEN_HOW, 0);
    int64_t mode = plain >= 0 ? call->arguments[plain] : 0;
    if (how >= 0 && call->texts[how].size >= 2 * sizeof mode)
        memcpy(&mode, call->texts[how].data + sizeof mode, sizeof mode);
    return mode;
}

int64_t call_size_asked(const struct call_record *call)
{
    if (call->flags & CALL_REQUEST)
        return call->arguments[REQUEST_SIZE];
    const struct syscall *row = syscall_row(call->number);
    for (int i = 1; i < CALL_ARGUMENTS; i++)
        if (row->arguments[i] == ARG_SIZE || row->arguments[i] == ARG_IOVEC)
            return call->arguments[i];
    return UNKNOWN;
}

struct text call_new_path(const struct call_record *call, struct buffer *scratch)
{
    const struct syscall *row = syscall_row(call->number);
    int index = syscall_find_argument(row, ARG_PATH, syscall_find_argument(row, ARG_PATH, 0) + 1);
    if (index < 1)
        return (struct text){0};
    bool has_dirfd = row->arguments[index - 1] == ARG_DIRFD;
    struct text directory = call->texts[has_dirfd ? index - 1 : WORKING_DIRECTORY_TEXT];
    struct text name = call->texts[index];
    if (call->texts[TRUE_NEW_PATH_TEXT].data)
        return call->texts[TRUE_NEW_PATH_TEXT];
    if (!name.size)
        return (struct text){0};
    return path_resolve(buffer_room(scratch, directory.size + name.size + 2), directory, name);
}
