/* A stub for each function, and the frame that stands between a caller and the function. Nothing
 * here or in the C code touches the vector registers that carry arguments and results; SVE
 * functions, whose registers the kernel changes, never come here. The object
 * does not ask for BTI, so it needs no landing pads, and it leaves through x17, as a PLT does. */
#include "tracer/shared/slots.h"

/* struct saved_call, from x29. */
#define ARGUMENTS (-96)
#define RESULT_ADDRESS (-32)
#define RESULT (-16)

.macro load_arguments
    ldp x0, x1, [x29, #ARGUMENTS]
    ldp x2, x3, [x29, #ARGUMENTS + 16]
    ldp x4, x5, [x29, #ARGUMENTS + 32]
    ldp x6, x7, [x29, #ARGUMENTS + 48]
    ldur x8, [x29, #RESULT_ADDRESS]
.endm

.macro leave_frame
    mov sp, x29
    ldp x29, x30, [sp], #16
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
.endm

.macro function name
    .globl \name
    .hidden \name
    .type \name, %function
\name:
.endm

    .text
    .balign 64
function lanltrace_interposer
    .cfi_startproc
    .cfi_personality 0x1b, interposer_personality /* pc-relative */
    stp x29, x30, [sp, #-16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov x29, sp
    .cfi_def_cfa_register x29
    sub sp, sp, #KEPT_CALL_SIZE - ARGUMENTS
    stp x0, x1, [x29, #ARGUMENTS]
    stp x2, x3, [x29, #ARGUMENTS + 16]
    stp x4, x5, [x29, #ARGUMENTS + 32]
    stp x6, x7, [x29, #ARGUMENTS + 48]
    stur x8, [x29, #RESULT_ADDRESS]
    add x0, x29, #ARGUMENTS
    mov w1, w17
    bl interposer_enter
    mov x17, x0
    tbnz x1, #63, 3f

    /* The copy of the stack arguments keeps their alignment, up to 64 bytes. */
    add x9, x1, #128 + KEPT_CALL_SIZE + 63
    and x9, x9, #-64
    add x10, x29, #16
    sub x11, x10, x9
    mov sp, x11
    cbz x1, 2f
1:  ldp x12, x13, [x10], #16
    stp x12, x13, [x11], #16
    subs x1, x1, #16
    b.gt 1b
2:  load_arguments
    blr x17
    .globl interposer_return
    .hidden interposer_return
interposer_return:
    stp x0, x1, [x29, #RESULT]
    add x0, x29, #ARGUMENTS
    bl interposer_leave
    ldp x0, x1, [x29, #RESULT]
    .cfi_remember_state
    leave_frame
    ret

    .cfi_restore_state
3:  load_arguments
    leave_frame
    br x17
    .cfi_endproc
    .size lanltrace_interposer, . - lanltrace_interposer

function interposer_just_return
    .cfi_startproc
    ret
    .cfi_endproc

    .balign FUNCTION_STUB_SIZE
function interposer_stubs
    .cfi_startproc
    .set index, 0
    .rept FUNCTION_LIMIT
    mov w17, #index
    b lanltrace_interposer
    .balign FUNCTION_STUB_SIZE
    .set index, index + 1
    .endr
    .cfi_endproc
    .size interposer_stubs, . - interposer_stubs

    .section .note.GNU-stack, "", %progbits
