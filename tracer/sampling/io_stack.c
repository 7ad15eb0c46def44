#include "tracer/sampling/io_stack.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/string_map.h"
#include "common/elf/elf_file.h"
#include "tracer/sampling/io_libraries.h"
#include "tracer/stacks/python_frames.h"
#include "tracer/stacks/unwind.h"

enum {
    FRAMES_MAX = 100,
    SCRIPT_FRAMES_MAX = 120,
};

struct known_address {
    Dwarf_Frame *rules; /* or NULL */
    const struct loaded_module *loaded;
    struct io_frame frame;
    enum code_owner owner;
    unsigned traits;
};

struct stack_reader {
    struct address_space *space;
    struct python_runtime python;
    struct int_map addresses;
    struct string_map modules; /* by path */
};

struct stack_reader *stack_reader_create(pid_t pid)
{
    struct stack_reader *reader = allocate(sizeof *reader);
    reader->space = address_space_create(pid);
    reader->python = python_runtime_find(reader->space);
    return reader;
}

static void destroy_address(void *known)
{
    free(((struct known_address *)known)->rules);
    free(known);
}

static void destroy_module(void *module)
{
    free(((struct code_module *)module)->build_id);
    free(module);
}

void stack_reader_destroy(struct stack_reader *reader)
{
    if (!reader)
        return;
    int_map_clear(&reader->addresses, destroy_address);
    string_map_clear(&reader->modules, destroy_module);
    address_space_destroy(reader->space);
    free(reader);
}

static const struct code_module *module_of(struct stack_reader *reader, const char *path, Elf *elf)
{
    struct string_entry *entry = string_map_enter(&reader->modules, text_of(path));
    if (!entry->value) {
        struct code_module module = {(char *)entry->name.data,
                                     elf ? elf_file_build_id(elf) : copy_string("")};
        entry->value = copy_bytes(&module, sizeof module);
    }
    return entry->value;
}

static const struct known_address *look_up(struct stack_reader *reader, uint64_t address)
{
    struct known_address *known = int_map_get(&reader->addresses, address);
    if (known)
        return known;
    known = int_map_enter(&reader->addresses, address, sizeof *known);
    known->owner = CODE_OF_LIBRARY;
    if (!(known->loaded = address_space_module(reader->space, address)))
        return known;
    known->rules = unwind_rules(reader->space, address);
    known->frame = (struct io_frame){module_of(reader, known->loaded->path, known->loaded->elf),
                                     address - known->loaded->bias};
    known->owner = code_owner_of(known->loaded, known->frame.offset, &known->traits);
    return known;
}

static void add_script_frame(struct stack_reader *reader, struct io_stack *stack,
                             const struct script_frame *frame)
{
    stack->frames[stack->count++] = (struct io_frame){module_of(reader, frame->file, NULL),
                                                      SCRIPT_LINE_MARK | (uint64_t)frame->line};
}

/* A program that is installed whole has no frame of its own. Its innermost package serves then. */
static enum script_kind kind_of_script(const char *path)
{
    return !script_is_installed(path)   ? SCRIPT_OF_USER
           : strstr(path, "-packages/") ? SCRIPT_OF_PACKAGE
                                        : SCRIPT_OF_PYTHON;
}

static void add_python(struct stack_reader *reader, pid_t tid, struct io_stack *stack)
{
    struct script_frames frames = python_frames_choose(reader->space, &reader->python, tid,
                                                       SCRIPT_FRAMES_MAX, kind_of_script);
    stack->count -= stack->count == IO_STACK_DEPTH && frames.count;
    if (frames.count)
        add_script_frame(reader, stack, frames.items);
    script_frames_release(&frames);
}

bool stack_reader_read(struct stack_reader *reader, pid_t tid, struct dwarf_registers registers,
                       struct io_stack *stack)
{
    struct unwind_cursor cursor = {.frame.registers = registers}, caller;
    *stack = (struct io_stack){0};
    address_space_forget_memory(reader->space);
    for (int depth = 0; depth < FRAMES_MAX && stack->count < IO_STACK_DEPTH; depth++) {
        const struct known_address *known = look_up(reader, unwind_address(&cursor));
        if (!address_space_region(reader->space, unwind_address(&cursor)))
            return false;
        if (known->loaded && known->loaded == reader->python.module &&
            reader->python.layout.minor) {
            add_python(reader, tid, stack);
            break;
        }
        /* Above the user's frames it can only be what starts the program or the thread. */
        if (known->owner == CODE_OF_C_LIBRARY && stack->count)
            break;
        stack->traits |= known->traits;
        if (known->owner == CODE_OF_USER)
            stack->frames[stack->count++] = known->frame;
        if (unwind_step(reader->space, known->rules, &cursor, &caller) != UNWIND_MOVED)
            break;
        cursor = caller;
    }
    return true;
}
