#include "tracer/stacks/thread_view.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "common/base/paths.h"
#include "common/base/whole_file.h"
#include "common/launch/proc.h"
#include "filters/arch/native.h"
#include "filters/syscall.h"
#include "tracer/inspect/app_memory.h"
#include "tracer/inspect/descriptors.h"

struct thread_view thread_view_of_registers(pid_t tid, const struct registers *registers,
                                            bool in_call)
{
    struct thread_view view = {.tid = tid,
                               .registers = dwarf_registers_of(registers),
                               .call = in_call ? registers_number(registers) : NOT_IN_CALL};
    registers_arguments(registers, view.arguments);
    return view;
}

static uint64_t count_switches(pid_t tid)
{
    char path[PROC_PATH_SIZE];
    char *status = read_whole_file(proc_path(path, tid, "task/%d/status", tid), &(size_t){0});
    uint64_t switches = status ? proc_field(status, "\nvoluntary_ctxt_switches:", 10) : 0;
    free(status);
    return switches;
}

/* The file has "running", or "NUMBER ARGUMENTS... STACK ADDRESS", with no arguments after -1. */
static enum thread_activity read_call(pid_t tid, struct thread_view *view)
{
    char path[PROC_PATH_SIZE], text[256], *next;
    if (proc_read(proc_path(path, tid, "task/%d/syscall", tid), text, sizeof text) < 0)
        return errno == EPERM || errno == EACCES ? THREAD_IS_FORBIDDEN : THREAD_IS_GONE;
    long call = strtol(text, &next, 10);
    if (next == text)
        return THREAD_IS_RUNNING;
    *view = (struct thread_view){.tid = tid,
                                 .call = call < 0 ? NOT_IN_CALL : syscall_from_native((int)call)};
    for (int i = 0; call >= 0 && i < CALL_ARGUMENTS; i++)
        view->arguments[i] = strtoull(next, &next, 16);
    uint64_t stack = strtoull(next, &next, 16), address = strtoull(next, NULL, 16);
    view->registers = dwarf_registers_of_blocked(stack, address, call < 0 ? NULL : view->arguments);
    return stack ? THREAD_IS_BLOCKED : THREAD_IS_GONE;
}

enum thread_activity thread_view_of_blocked(pid_t tid, struct thread_view *view)
{
    uint64_t switches = count_switches(tid);
    enum thread_activity activity = read_call(tid, view);
    view->switches = switches;
    return activity;
}

bool thread_view_is_current(const struct thread_view *view)
{
    struct thread_view now;
    return read_call(view->tid, &now) == THREAD_IS_BLOCKED &&
           count_switches(view->tid) == view->switches;
}

bool thread_view_wait_resumes(const struct thread_view *view)
{
    return syscall_row(view->call)->traits & TRAIT_WAITS ||
           (view->call == SYSCALL_read &&
            descriptor_type(view->tid, (int)view->arguments[0]) == S_IFIFO);
}

/* After any stop, a timed wait goes on as restart_syscall. The code may still say what it was. */
const char *thread_view_call_name(const struct thread_view *view)
{
    uint8_t code[SYSTEM_CALL_CODE_SIZE];
    uint64_t start = view->registers.values[PROGRAM_COUNTER] - sizeof code;
    bool is_resumed = view->call == SYSCALL_restart_syscall &&
                      app_memory_read(view->tid, start, code, sizeof code) &&
                      code_system_call(code) >= 0;
    return syscall_row(is_resumed ? code_system_call(code) : view->call)->name;
}

static char *descriptor_name(pid_t tid, int fd)
{
    char path[PROC_PATH_SIZE];
    return proc_link(fd == AT_FDCWD ? proc_path(path, tid, "cwd")
                                    : proc_path(path, tid, "fd/%d", fd));
}

char *thread_view_file(const struct thread_view *view)
{
    const struct syscall *row = syscall_row(view->call);
    int fd = syscall_find_argument(row, ARG_FD, 0), path = syscall_find_argument(row, ARG_PATH, 0);
    if (path < 0)
        return fd < 0 ? NULL : descriptor_name(view->tid, (int)view->arguments[fd]);
    bool has_directory = path > 0 && row->arguments[path - 1] == ARG_DIRFD;
    char *directory =
        descriptor_name(view->tid, has_directory ? (int)view->arguments[path - 1] : AT_FDCWD);
    char *name = (char *)app_memory_copy_string(view->tid, view->arguments[path]).data;
    if (!directory || !name || !*name) {
        free(name);
        return directory;
    }
    char *file = path_join(directory, name);
    free(directory);
    free(name);
    return file;
}
