/* What unwinding needs to know of the CPU. */
#pragma once

#include "common/elf/dwarf_expression.h"
#include "tracer/arch/registers.h"

struct dwarf_registers dwarf_registers_of(const struct registers *registers);
/* All that /proc gives for a blocked thread. `arguments` is NULL outside a system call. */
struct dwarf_registers dwarf_registers_of_blocked(uint64_t stack, uint64_t address,
                                                  const uint64_t arguments[CALL_ARGUMENTS]);

/* If the scope's frame is one that the kernel made for a handler, and its rules are not to be
 * trusted: gives the registers that the signal found. */
bool unwind_signal_frame(const struct expression_scope *scope, struct dwarf_registers *interrupted);

/* Where a call or jump leads. */
struct branch {
    enum {
        BRANCH_NONE,
        BRANCH_DIRECT,
        BRANCH_THROUGH_SLOT, /* `target` is the address of a pointer */
        BRANCH_COMPUTED,
    } kind;
    uint64_t target;
};

/* The call instruction that ends at `end`, given the bytes before that. */
struct branch code_call_before(const uint8_t code[CALL_INSTRUCTION_MAX], uint64_t end);
/* The jump with which the code at `address` starts, as a PLT entry does. */
struct branch code_leading_jump(const uint8_t *code, size_t size, uint64_t address);
/* How far the straight run of code at the start of `code` surely lowers the stack pointer. */
uint64_t code_stack_growth(const uint8_t *code, size_t size);
/* Whether the code moves the stack pointer by more than its start shows: alloca, a variable-length
 * array, realignment, or a large frame that is probed page by page. */
bool code_stack_varies(const uint8_t *code, size_t size);
/* The call that these bytes make, if they end in a system call and name it; else -1. */
int code_system_call(const uint8_t code[SYSTEM_CALL_CODE_SIZE]);
