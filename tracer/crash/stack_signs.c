#include "tracer/crash/stack_signs.h"

#include <stdlib.h>

#include "tracer/inspect/app_memory.h"
#include "tracer/stacks/unwind.h"

enum {
    FRAMES_LOOKED_AT = 64,
    OVERFLOW_REACH = 4096,
};

bool stack_has_overflowed(pid_t tid, const struct registers *registers, uint64_t address)
{
    /* One large frame can leap far past the stack's end. */
    uint64_t stack = dwarf_registers_of(registers).values[STACK_POINTER];
    return address + OVERFLOW_REACH - stack < 2 * (uint64_t)OVERFLOW_REACH ||
           !app_memory_read(tid, stack, &(char){0}, 1);
}

static size_t unwind_innermost(struct address_space *space, const struct registers *registers,
                               struct unwind_cursor frames[FRAMES_LOOKED_AT])
{
    frames[0] = (struct unwind_cursor){.frame.registers = dwarf_registers_of(registers)};
    size_t count = 1;
    for (; count < FRAMES_LOOKED_AT; count++) {
        Dwarf_Frame *rules = unwind_rules(space, unwind_address(&frames[count - 1]));
        enum unwind_step step = unwind_step(space, rules, &frames[count - 1], &frames[count]);
        free(rules);
        if (step != UNWIND_MOVED)
            break;
    }
    return count;
}

bool stack_leads_back_to(pid_t tid, const struct registers *registers,
                         const struct registers *earlier)
{
    struct address_space *space = address_space_create(tid);
    struct unwind_cursor frames[FRAMES_LOOKED_AT];
    size_t count = unwind_innermost(space, registers, frames);
    address_space_destroy(space);
    struct dwarf_registers sought = dwarf_registers_of(earlier);
    for (size_t i = 0; i < count; i++) {
        const uint64_t *values = frames[i].frame.registers.values;
        if (!frames[i].is_after_call && values[STACK_POINTER] == sought.values[STACK_POINTER] &&
            values[PROGRAM_COUNTER] == sought.values[PROGRAM_COUNTER])
            return true;
    }
    return false;
}

bool stack_is_inside_mpi(pid_t tid, const struct registers *registers)
{
    struct address_space *space = address_space_create(tid);
    struct unwind_cursor frames[FRAMES_LOOKED_AT];
    size_t count = unwind_innermost(space, registers, frames);
    bool found = false;
    for (size_t i = 0; i < count && !found && !frames[i].is_signal; i++) {
        const struct region *region = address_space_region(space, unwind_address(&frames[i]));
        found = region && strstr(region->path, "/libmpi");
    }
    address_space_destroy(space);
    return found;
}
