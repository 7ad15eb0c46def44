#include "tracer/stacks/capture.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/elf/elf_file.h"
#include "common/launch/proc.h"
#include "common/launch/process_stat.h"
#include "tracer/shared/slots.h"
#include "tracer/stacks/caller_search.h"
#include "tracer/stacks/python_frames.h"
#include "tracer/stacks/variable_memory.h"

enum {
    DEPTH_MAX = 4 << 20, /* a 64 MiB stack of the smallest frames */
    KEPT_AT_EACH_END = SNAPSHOT_FRAMES_MAX / 2,
};

struct capture {
    struct snapshot *snapshot;
    bool wants_variables, wants_globals;
    struct address_space *space;
    struct python_runtime python; /* found along with that */
};

/* The innermost frames, then a ring of the latest ones. */
struct walk {
    size_t depth;
    bool is_complete;
    bool lacked_registers; /* so that a frame is missing, or only likely */
    struct unwind_cursor *frames;
};

static bool program_has_debug_info(pid_t pid)
{
    char path[PROC_PATH_SIZE];
    Elf *program = elf_file_open(proc_path(path, pid, "exe"));
    bool found = elf_file_has_debug_info(program);
    elf_end(program);
    return found;
}

static struct process_activity read_activity(pid_t pid, bool with_call)
{
    char path[PROC_PATH_SIZE], counts[256];
    struct process_activity activity = {
        .has_counts = proc_read(proc_path(path, pid, "io"), counts, sizeof counts) > 0};
    activity.bytes_read = proc_field(counts, "rchar:", 10);
    activity.bytes_written = proc_field(counts, "wchar:", 10);
    struct thread_view view;
    if (with_call && thread_view_of_blocked(pid, &view) == THREAD_IS_BLOCKED &&
        view.call != NOT_IN_CALL) {
        activity.call = copy_string(thread_view_call_name(&view));
        activity.file = thread_view_file(&view);
    }
    return activity;
}

struct capture *capture_begin(pid_t pid, uint32_t rank, const char *host, unsigned parts)
{
    struct capture *capture = allocate(sizeof *capture);
    struct snapshot *snapshot = capture->snapshot = allocate(sizeof *snapshot);
    capture->wants_variables = parts & SNAPSHOT_VARIABLES ||
                               (parts & SNAPSHOT_LIKELY_VARIABLES && program_has_debug_info(pid));
    capture->wants_globals = parts & SNAPSHOT_GLOBALS;
    snapshot->activity = read_activity(pid, !parts);
    struct process_stat stat;
    if (!process_stat_read(pid, &stat) || (stat.state == 'Z' && stat.threads <= 1))
        capture_note_trouble(capture, SNAPSHOT_HAS_ENDED);
    char path[PROC_PATH_SIZE];
    char *program = proc_link(proc_path(path, pid, "exe"));
    snapshot->program = program ? program : copy_string(stat.name);
    proc_drop_deleted_mark(snapshot->program);
    snapshot->rank = rank;
    snapshot->pid = pid;
    snapshot->host = copy_string(host);
    snapshot->state = stat.state;
    snapshot->live_threads = stat.threads;
    snapshot->resident_bytes = stat.resident_bytes;
    snapshot->virtual_bytes = stat.virtual_bytes;
    snapshot->cpu_ns = stat.user_ns + stat.system_ns;
    snapshot->age_ns = clock_ns(CLOCK_BOOTTIME) - stat.started_ns;
    return capture;
}

struct snapshot *capture_snapshot(struct capture *capture)
{
    return capture->snapshot;
}

void capture_note_trouble(struct capture *capture, const char *trouble)
{
    if (!capture->snapshot->trouble)
        capture->snapshot->trouble = copy_string(trouble);
}

static size_t slot_at(size_t depth)
{
    return depth < KEPT_AT_EACH_END ? depth : KEPT_AT_EACH_END + depth % KEPT_AT_EACH_END;
}

static bool is_in_interposer(const struct address_space *space, const struct unwind_cursor *cursor)
{
    const struct region *region = address_space_region(space, unwind_address(cursor));
    return region && strstr(region->path, INTERPOSER_NAME);
}

static struct walk walk_stack(struct address_space *space, const struct thread_view *view)
{
    struct walk walk = {.frames = reallocate(NULL, SNAPSHOT_FRAMES_MAX * sizeof *walk.frames)};
    struct unwind_cursor cursor = {.frame.registers = view->registers}, caller;
    Dwarf_Frame *rules = NULL;
    uint64_t rules_address = 0;
    enum unwind_step step = UNWIND_MOVED;
    for (; step == UNWIND_MOVED && walk.depth < DEPTH_MAX; cursor = caller) {
        if (unwind_address(&cursor) != rules_address) {
            free(rules);
            rules = unwind_rules(space, rules_address = unwind_address(&cursor));
        }
        step = unwind_step(space, rules, &cursor, &caller);
        if (step == UNWIND_NEEDS_REGISTER) {
            walk.lacked_registers |= caller_search(space, rules, &cursor) != FRAME_CERTAIN;
            step = unwind_step(space, rules, &cursor, &caller);
        }
        if (!is_in_interposer(space, &cursor))
            walk.frames[slot_at(walk.depth++)] = cursor;
    }
    free(rules);
    walk.is_complete = step == UNWIND_AT_END;
    walk.lacked_registers |= !walk.is_complete;
    return walk;
}

static int32_t module_index(struct snapshot *snapshot, const struct loaded_module *module)
{
    struct code_module identity = {module->path, elf_file_build_id(module->elf)};
    int32_t index = snapshot_module_index(snapshot, &identity);
    free(identity.build_id);
    return index;
}

static struct stack_frame describe_frame(struct capture *capture, struct unwind_cursor cursor)
{
    const struct loaded_module *module =
        address_space_module(capture->space, unwind_address(&cursor));
    cursor.frame.bias = module ? module->bias : 0;
    return (struct stack_frame){
        .module = module ? module_index(capture->snapshot, module) : NO_MODULE,
        .offset = unwind_address(&cursor) - cursor.frame.bias,
        .is_signal = cursor.is_signal,
        .is_interpreter = module && module == capture->python.module,
        .state = capture->wants_variables ? copy_bytes(&cursor.frame, sizeof cursor.frame) : NULL};
}

/* Gives each frame of Python to the call of the interpreter's loop that runs it. If those do not
 * add up, as when the compiler has split the loop, the rest go to the last that is found. */
static void weave_python(struct capture *capture, struct thread_stack *thread)
{
    const struct python_runtime *python = &capture->python;
    if (python->module && !python->layout.minor)
        capture_note_trouble(
            capture,
            "its Python is not a usual build of 3.9 to 3.14, so only native frames are shown");
    if (!python->module || !python->layout.minor || !thread->frame_count)
        return;
    thread->script = python_frames_read(capture->space, python, thread->tid, SNAPSHOT_FRAMES_MAX);
    size_t host = 0, next = 0;
    while (host + 1 < thread->frame_count && !thread->frames[host].is_interpreter)
        host++;
    for (size_t i = 0, loops = 0; i < thread->script.count; i++) {
        struct script_frame *frame = &thread->script.items[i];
        for (; loops <= frame->host && next < thread->frame_count; next++) {
            uint64_t address = thread->frames[next].offset + python->module->bias;
            if (thread->frames[next].is_interpreter && address >= python->loop_start &&
                address < python->loop_end) {
                host = next;
                loops++;
            }
        }
        frame->host = host;
    }
}

static struct thread_stack read_thread(struct capture *capture, const struct thread_view *view,
                                       bool *lacked_registers)
{
    if (!capture->space) {
        capture->space = address_space_create(view->tid);
        capture->python = python_runtime_find(capture->space);
    }
    address_space_forget_memory(capture->space);
    struct walk walk = walk_stack(capture->space, view);
    struct thread_stack thread = {.tid = view->tid, .is_complete = walk.is_complete};
    size_t omitted = walk.depth > SNAPSHOT_FRAMES_MAX ? walk.depth - SNAPSHOT_FRAMES_MAX : 0;
    for (size_t depth = 0; depth < walk.depth; depth++) {
        ARRAY_APPEND(thread.frames, thread.frame_count,
                     describe_frame(capture, walk.frames[slot_at(depth)]));
        if (depth == KEPT_AT_EACH_END - 1)
            depth += thread.frames[depth].omitted_callers = omitted;
    }
    free(walk.frames);
    weave_python(capture, &thread);
    *lacked_registers = walk.lacked_registers;
    if (view->call != NOT_IN_CALL) {
        thread.call = copy_string(thread_view_call_name(view));
        thread.file = thread_view_file(view);
    }
    return thread;
}

static void keep_thread(struct capture *capture, struct thread_stack thread)
{
    if (capture->wants_variables && capture->wants_globals && !capture->snapshot->thread_count)
        variable_memory_collect_globals(capture->snapshot, &thread, capture->space);
    if (capture->wants_variables)
        variable_memory_collect(capture->snapshot, &thread, capture->space);
    ARRAY_APPEND(capture->snapshot->threads, capture->snapshot->thread_count, thread);
}

void capture_add_stopped(struct capture *capture, const struct thread_view *view)
{
    keep_thread(capture, read_thread(capture, view, &(bool){false}));
}

bool capture_add_blocked(struct capture *capture, const struct thread_view *view)
{
    if (view->may_be_stopped && capture->wants_variables)
        return false;
    bool lacked_registers;
    struct thread_stack thread = read_thread(capture, view, &lacked_registers);
    bool holds = !(view->may_be_stopped && lacked_registers) && thread_view_is_current(view);
    if (holds)
        keep_thread(capture, thread);
    else
        thread_stack_release(&thread);
    return holds;
}

struct snapshot *capture_finish(struct capture *capture)
{
    struct snapshot *snapshot = capture->snapshot;
    address_space_destroy(capture->space);
    free(capture);
    return snapshot;
}
