/* Evaluates the DWARF expressions that libdw decodes: unwinding rules, and where variables are. */
#pragma once

#include <elfutils/libdw.h>

#include "common/format/snapshot.h"

struct expression_scope {
    const struct unwind_state *frame;
    uint64_t frame_base;   /* or 0 */
    uint64_t code_address; /* the frame's, as its module's file has it */
    uint64_t object;       /* the address of what is being measured, or 0 */
    bool (*read)(void *memory, uint64_t address, void *bytes, size_t size);
    void *memory;
    /* For variables only: what a register, given as DW_OP_regN, held when `step` was called. */
    bool (*read_entry_value)(const struct expression_scope *scope, unsigned register_atom,
                             uint64_t *value);
    const void *step;
};

struct location {
    enum {
        LOCATION_UNKNOWN, /* it needs a register, memory or operation that we do not have */
        LOCATION_MEMORY,  /* `number` is an address */
        LOCATION_VALUE,   /* `number` is the thing itself */
    } kind;
    uint64_t number;
};

struct location expression_evaluate(const struct expression_scope *scope, const Dwarf_Op *ops,
                                    size_t count);
/* The first `size` bytes at a location. */
bool location_read(const struct expression_scope *scope, struct location location, void *bytes,
                   size_t size);

static inline int64_t sign_extend(uint64_t word, uint64_t bits)
{
    return (int64_t)(word << (64 - bits)) >> (64 - bits);
}

static inline bool register_is_known(const struct dwarf_registers *registers, uint64_t number)
{
    return number < DWARF_REGISTERS && (registers->known >> number & 1);
}

static inline void register_set(struct dwarf_registers *registers, int number, uint64_t value)
{
    registers->known |= UINT64_C(1) << number;
    registers->values[number] = value;
}
