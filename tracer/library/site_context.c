#include "tracer/library/site_context.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/elf/elf_file.h"
#include "tracer/inspect/app_memory.h"
#include "tracer/library/state.h"
#include "tracer/stacks/python_frames.h"
#include "tracer/stacks/unwind.h"

static void add_native(struct site_context *context, struct address_space *space, uint64_t address)
{
    const struct loaded_module *module = address_space_module(space, address);
    struct code_point *point = &context->points[context->count++];
    point->offset = address - (module ? module->bias : 0);
    if (module)
        point->module =
            (struct code_module){copy_string(module->path), elf_file_build_id(module->elf)};
}

struct site_context site_context_plain(struct library_thread *thread, const struct caller *caller)
{
    struct site_context context = {0};
    add_native(&context, library_address_space(thread), caller->address - 1);
    return context;
}

/* The interpreter's own calls may come while its frames are half made. */
static bool is_pythons_extension(const struct loaded_module *module)
{
    const char *name = module ? basename(module->path) : "";
    return strstr(name, ".cpython-") || strstr(name, ".abi3.") || strncmp(name, "libffi", 6) == 0;
}

static bool tell_of_python(struct library_thread *thread, const struct python_runtime *runtime)
{
    struct interposer_settings *settings = &thread->interposer->settings;
    if (!runtime->layout.minor)
        return false;
    settings->python = runtime->layout;
    settings->python_is_initialized = runtime->is_initialized;
    settings->python_own_thread = runtime->own_thread;
    settings->call_depth = thread->library->call_depth;
    return app_memory_write(thread->actor->tid, thread->interposer->state, settings,
                            sizeof *settings);
}

static struct site_context python_context(struct library_thread *thread,
                                          const struct python_runtime *runtime)
{
    struct site_context context = {0};
    struct script_frames frames = python_frames_read(
        library_address_space(thread), runtime, thread->actor->tid, thread->library->call_depth);
    for (const struct script_frame *frame = frames.items; context.count < frames.count; frame++)
        context.points[context.count++] = (struct code_point){
            {copy_string(frame->file), copy_string("")}, SCRIPT_LINE_MARK | (uint64_t)frame->line};
    script_frames_release(&frames);
    return context;
}

/* Where the frame has saved a register, from its end; 0 if it has not. */
static bool find_saved(Dwarf_Frame *rules, int number, int16_t *at)
{
    Dwarf_Op room[3], *ops;
    size_t count;
    if (dwarf_frame_register(rules, number, room, &ops, &count) != 0)
        return false;
    *at = (int16_t)(count == 2 ? ops[1].number : 0);
    return count == 0 || (count == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
                          ops[1].atom == DW_OP_plus_uconst && *at == (int64_t)ops[1].number);
}

static bool find_rule(Dwarf_Frame *rules, struct frame_rule *rule)
{
    Dwarf_Op *cfa;
    size_t count;
    int base = unwind_base_register(rules);
    if (dwarf_frame_cfa(rules, &cfa, &count) != 0 || count != 1 || cfa->atom != DW_OP_bregx ||
        cfa->number2 > INT32_MAX || (base != STACK_POINTER && base != FRAME_POINTER))
        return false;
    rule->from_frame_pointer = base == FRAME_POINTER;
    rule->frame_size = (int32_t)cfa->number2;
    return find_saved(rules, FRAME_POINTER, &rule->frame_pointer_at) &&
           find_saved(rules, RETURN_ADDRESS, &rule->return_address_at) && rule->return_address_at;
}

/* Beyond main, and inside the interposer, no frame tells a user anything. */
static bool is_worth_showing(struct address_space *space, const struct unwind_cursor *cursor)
{
    const struct region *region = address_space_region(space, unwind_address(cursor));
    return region && !strstr(region->path, INTERPOSER_NAME) && !strstr(region->path, "/libc.so");
}

static struct site_context native_context(struct library_thread *thread,
                                          const struct caller *caller, unsigned level,
                                          struct site *row)
{
    struct address_space *space = library_address_space(thread);
    struct site_context context = site_context_plain(thread, caller);
    struct unwind_cursor cursor = caller_cursor(caller), outer;
    for (unsigned depth = 0; depth <= level && depth + 1 < thread->library->call_depth; depth++) {
        Dwarf_Frame *rules = unwind_rules(space, unwind_address(&cursor));
        bool can_step = rules && find_rule(rules, &row->rule) &&
                        unwind_step(space, rules, &cursor, &outer) == UNWIND_MOVED;
        free(rules);
        if (can_step && depth == level)
            row->division = BY_CALLER;
        if (!can_step || depth == level || !is_worth_showing(space, &outer))
            break;
        cursor = outer;
        add_native(&context, space, unwind_address(&cursor));
    }
    return context;
}

struct site_context site_context_of(struct library_thread *thread, const struct caller *caller,
                                    unsigned level, struct site *row)
{
    struct address_space *space = library_address_space(thread);
    address_space_forget_memory(space);
    struct python_runtime runtime = {0};
    if (is_pythons_extension(address_space_module(space, caller->address - 1)))
        runtime = python_runtime_find(space);
    if (!tell_of_python(thread, &runtime))
        return native_context(thread, caller, level, row);
    struct site_context context = {0};
    if (level == 0)
        row->division = BY_PYTHON_LINE;
    else
        context = python_context(thread, &runtime);
    return context.count ? context : site_context_plain(thread, caller);
}
