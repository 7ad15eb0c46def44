/* The recorder's way in and out. A stub jumps here in place of a syscall instruction, with r11
 * pointing at its own. Only rcx and r11 are free, as they are across any system call, and the
 * app's stack is never touched.
 *
 * A signal can come at any instruction. The tracer then rebuilds the app's registers from those
 * saved here (recorder_image.c), so each step that it must be sure of is one store, at a label. */
#include <asm/unistd.h>

#include "tracer/shared/ring.h"

#define SAVED_RBX 40
#define SAVED_ARGUMENTS 48
#define SAVED_NUMBER 96
#define SAVED_STUB_CALL 104
#define SAVED_FLAGS 112
#define DIRECTION_FLAG 0x400
#define OVERFLOW_FLAG 0x800

/* No fence is needed: the tracer believes the phase only of a thread that is off its CPU. */
.macro set_phase_and_wait phase
    movl $\phase, %gs:RING_PHASE
1:  cmpl $0, %gs:RING_PAUSE
    je 2f
    pause
    jmp 1b
2:
.endm

.macro load_arguments
    mov SAVED_ARGUMENTS(%rsp), %rdi
    mov SAVED_ARGUMENTS+8(%rsp), %rsi
    mov SAVED_ARGUMENTS+16(%rsp), %rdx
    mov SAVED_ARGUMENTS+24(%rsp), %r10
    mov SAVED_ARGUMENTS+32(%rsp), %r8
    mov SAVED_ARGUMENTS+40(%rsp), %r9
.endm

/* popfq is slow. The addition overflows if the app's overflow flag was set, and sahf restores the
 * other five that arithmetic changes. */
.macro return_to_app target, result
    load_arguments
    mov SAVED_RBX(%rsp), %rbx
    movzwl SAVED_FLAGS(%rsp), %eax
    test $DIRECTION_FLAG, %eax
    jz 1f
    std
1:  rol $8, %ax
    and $(OVERFLOW_FLAG >> 8), %al
    add $(0x80 - (OVERFLOW_FLAG >> 8)), %al
    sahf
    mov \result, %rax
    mov %gs:RING_APP_STACK, %rsp
    jmp *\target
.endm

    .section .entry, "ax"
    .quad bounce, check_register, recorder_call, enter, stack_switched, registers_saved, call
    .quad result_saved, consulted, committed, end

bounce:
    jmp *%r11

/* Where a program can set gs without a system call, stubs come here first. No flag is changed. */
check_register:
    rdgsbase %rcx
    bswap %rcx
    lea -(RECORDER_ADDRESS >> 40 << 16)(%rcx), %ecx
    jrcxz 1f
    jmp *%r11
1:  jmp *%gs:RING_ENTRY

/* The recorder's own calls: (number, five arguments). From here to `call`, none stops. */
    .globl recorder_call
recorder_call:
    mov %rdi, %rax
    mov %rsi, %rdi
    mov %rdx, %rsi
    mov %rcx, %rdx
    mov %r8, %r10
    mov %r9, %r8
    syscall
    ret

    .balign 64
enter:
    mov %rsp, %gs:RING_APP_STACK
    mov %gs:RING_STACK_TOP, %rsp
stack_switched:
    pushfq
    .irp register, r11, rax, r9, r8, r10, rdx, rsi, rdi, rbx, rbp, r12, r13, r14, r15
    push %\register
    .endr
registers_saved:
    cld
    mov %rax, %rsi
    mov %edi, %edx
    set_phase_and_wait PHASE_CALLING
    mov %gs:RING_SELF, %rbx
    mov %rbx, %rdi
    call recorder_before
    test %rax, %rax
    jnz publish
    set_phase_and_wait PHASE_OUTSIDE
    mov SAVED_STUB_CALL(%rsp), %r11
    return_to_app %r11, SAVED_NUMBER(%rsp)

publish:
    mov %rax, %rcx
    mov %rdx, %r11
    load_arguments
    mov SAVED_NUMBER(%rsp), %rax
    mov %r11, (%rcx)
call:
    syscall
    mov %rax, %gs:RING_RESULT
result_saved:
    movl $PHASE_RETURNED, %gs:RING_PHASE
    mov %rbx, %rdi
    mov %rax, %rsi
    call recorder_after
    test %rax, %rax
    jnz commit
    /* Any call that always stops will do: the tracer takes over and never comes back here. */
    mov $__NR_close, %eax
    mov $-1, %edi
    syscall
consulted:
    ud2

commit:
    mov %rdx, (%rax)
committed:
    set_phase_and_wait PHASE_OUTSIDE
    mov SAVED_STUB_CALL(%rsp), %rcx
    add $2, %rcx
    mov SAVED_FLAGS(%rsp), %r11
    return_to_app %rcx, %gs:RING_RESULT
end:

    .section .note.GNU-stack, "", @progbits
