/* The recorder's way in and out. A stub calls it in place of an `svc`, with the app's x17 and x30
 * just below the stack. Every other register, and the flags, must come back as they were.
 *
 * A signal can come at any instruction. The tracer then rebuilds the app's registers from those
 * saved here (recorder_image.c), so each step that it must be sure of is one store, at a label. */
#include <asm/unistd.h>

#include "tracer/shared/ring.h"

#define SAVED_X6 48
#define SAVED_X9 64
#define SAVED_X15 112
#define SAVED_X17 128
#define SAVED_FLAGS 144
#define SAVED_STUB 160
#define SAVED_RING 168
#define SAVED_FRAME 176
#define SAVED_SIZE 192
#define DECLINED 8 /* from where a stub expects us back, to where it makes the call itself */

/* Release, so that the phase shows only after what it stands for. Acquire, so that once the pause
 * is over we see all that the tracer changed; the isb drops instructions fetched before that. */
.macro set_phase_and_wait ring, phase
    add x10, \ring, #RING_PHASE
    stlr \phase, [x10]
    add x10, \ring, #RING_PAUSE
    ldar w11, [x10]
    cbz w11, 2f
1:  yield
    ldar w11, [x10]
    cbnz w11, 1b
    isb
2:
.endm

.macro load_arguments
    ldp x0, x1, [sp]
    ldp x2, x3, [sp, #16]
    ldp x4, x5, [sp, #32]
    ldp x6, x8, [sp, #SAVED_X6]
.endm

/* All but x0 to x8. The call may have written below the stack, so the stub's pair is put back. */
.macro return_to_stub
    ldp x9, x17, [sp, #SAVED_FLAGS]
    msr nzcv, x9
    ldp x9, x10, [sp, #SAVED_X17]
    stp x9, x10, [x17, #STUB_SPILL]
    ldp x9, x10, [sp, #SAVED_X9]
    ldp x11, x12, [sp, #SAVED_X9 + 16]
    ldp x13, x14, [sp, #SAVED_X9 + 32]
    ldp x15, x16, [sp, #SAVED_X15]
    mov sp, x17
    ret
.endm

    .section .entry, "ax"
    .globl recorder_start, recorder_call, memcpy, memset
    .hidden recorder_start, recorder_call, memcpy, memset
recorder_start:
    b look_up
    .irp label, recorder_call, look_up, registers_saved, call, result_saved, consulted, committed, end
    .word \label - recorder_start
    .endr

/* The recorder's own calls: (number, five arguments). From here to `call`, none stops. */
recorder_call:
    mov x8, x0
    mov x0, x1
    mov x1, x2
    mov x2, x3
    mov x3, x4
    mov x4, x5
    svc #0
    ret

/* The thread pointer is only read, as the key to a table that the tracer keeps. A thread's entry
 * changes only while it is stopped, or from a ring to none. No flag is changed yet. */
    .balign 64
look_up:
    stp x15, x16, [sp, #RECORDER_SPILL]
    mrs x15, tpidr_el0
    eor x16, x15, x15, lsr #RING_TABLE_BITS
    eor x16, x16, x16, lsr #2 * RING_TABLE_BITS
    ubfx x16, x16, #12, #RING_TABLE_BITS
    adr x17, recorder_start + RING_TABLE_OFFSET
    add x17, x17, x16, lsl #RING_BUCKET_BITS
1:  ldr x16, [x17], #16
    eor x16, x16, x15
    cbz x16, found
    and x16, x17, #(1 << RING_BUCKET_BITS) - 1
    cbnz x16, 1b
decline_at_once:
    ldp x15, x16, [sp, #RECORDER_SPILL]
    add x30, x30, #DECLINED
    ret

found:
    ldur x17, [x17, #-8]
    cbz x17, decline_at_once
    ldr x16, [x17, #RING_ENTRY]
    cbz x16, decline_at_once
    ldr x16, [x17, #RING_STACK_TOP]
    stp x0, x1, [x16, #-SAVED_SIZE]!
    stp x2, x3, [x16, #16]
    stp x4, x5, [x16, #32]
    stp x6, x8, [x16, #SAVED_X6]
    stp x9, x10, [x16, #SAVED_X9]
    stp x11, x12, [x16, #SAVED_X9 + 16]
    stp x13, x14, [x16, #SAVED_X9 + 32]
    stp x30, x17, [x16, #SAVED_STUB]
    str x29, [x16, #SAVED_FRAME]
    ldp x15, x17, [sp, #RECORDER_SPILL]
    stp x15, x17, [x16, #SAVED_X15]
    ldp x15, x17, [sp, #STUB_SPILL]
    stp x15, x17, [x16, #SAVED_X17]
    mrs x15, nzcv
    mov x17, sp
    stp x15, x17, [x16, #SAVED_FLAGS]
registers_saved:
    mov sp, x16
    mov w2, w0
    mov x1, x8
    ldr x0, [sp, #SAVED_RING]
    mov w9, #PHASE_CALLING
    set_phase_and_wait x0, w9
    bl recorder_before
    cbnz x0, publish
    ldp x30, x17, [sp, #SAVED_STUB]
    set_phase_and_wait x17, wzr
    load_arguments
    add x30, x30, #DECLINED
    return_to_stub

/* Release: the tracer reads the record, on another core, as soon as it sees this store. */
publish:
    mov x9, x0
    mov x10, x1
    load_arguments
    ldr x17, [sp, #SAVED_RING]
    stlr x10, [x9]
call:
    svc #0
    str x0, [x17, #RING_RESULT]
result_saved:
    /* The pair keeps the ring's limit from being read before the phase shows: see watched_rings.c. */
    mov w9, #PHASE_RETURNED
    add x10, x17, #RING_PHASE
    stlr w9, [x10]
    ldar w9, [x10]
    mov x1, x0
    mov x0, x17
    bl recorder_after
    cbnz x0, commit
    /* Any call that always stops will do: the tracer takes over and never comes back here. */
    mov x8, #__NR_close
    mov x0, #-1
    svc #0
consulted:
    brk #0

commit:
    stlr x1, [x0]
committed:
    ldp x30, x17, [sp, #SAVED_STUB]
    set_phase_and_wait x17, wzr
    load_arguments
    ldr x0, [x17, #RING_RESULT]
    return_to_stub
end:

/* For the compiler. */
memcpy:
    mov x3, x0
1:  subs x2, x2, #16
    b.lo 2f
    ldp x4, x5, [x1], #16
    stp x4, x5, [x3], #16
    b 1b
2:  adds x2, x2, #16
    b.eq 4f
3:  ldrb w4, [x1], #1
    strb w4, [x3], #1
    subs x2, x2, #1
    b.ne 3b
4:  ret

memset:
    cbz x2, 1f
    sub x2, x2, #1
    strb w1, [x0, x2]
    b memset
1:  ret

    .section .note.GNU-stack, "", %progbits
