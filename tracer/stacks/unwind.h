/* From one frame to its caller, by the module's call frame information. */
#pragma once

#include "common/elf/dwarf_expression.h"
#include "tracer/arch/unwinding.h"
#include "tracer/stacks/address_space.h"

struct unwind_cursor {
    struct unwind_state frame;
    bool is_after_call; /* the program counter is a return address */
    bool is_signal;     /* known after a step from it */
};

enum unwind_step {
    UNWIND_MOVED,
    UNWIND_AT_END, /* this is the thread's outermost frame */
    UNWIND_NEEDS_REGISTER,
    UNWIND_LOST,
};

/* An address inside the instruction that the frame is executing. */
static inline uint64_t unwind_address(const struct unwind_cursor *cursor)
{
    return cursor->frame.registers.values[PROGRAM_COUNTER] - cursor->is_after_call;
}

/* The rules at an address, for the caller to free; or NULL. */
Dwarf_Frame *unwind_rules(struct address_space *space, uint64_t address);
/* The register from which these rules find the frame, or -1. */
int unwind_base_register(Dwarf_Frame *rules);

/* Fills in the cursor's `cfa`, and finds its caller. `rules` are those at its address, or NULL. */
enum unwind_step unwind_step(struct address_space *space, Dwarf_Frame *rules,
                             struct unwind_cursor *cursor, struct unwind_cursor *caller);

/* The call that would return to this address. */
struct branch unwind_call_before(struct address_space *space, uint64_t address);
