/* A stub for each function, and the frame that stands between a caller and the function. Nothing
 * here or in the C code touches the vector registers that carry arguments and results. */
#include "tracer/shared/slots.h"

/* struct saved_call, from %rbp. */
#define ARGUMENT(i) (-80 + 8 * (i))(%rbp)
#define SAVED_RAX -32(%rbp)
#define SAVED_R10 -24(%rbp)
#define RESULT -16(%rbp)
#define SECOND_RESULT -8(%rbp)

.macro load_arguments
    mov ARGUMENT(0), %rdi
    mov ARGUMENT(1), %rsi
    mov ARGUMENT(2), %rdx
    mov ARGUMENT(3), %rcx
    mov ARGUMENT(4), %r8
    mov ARGUMENT(5), %r9
    mov SAVED_RAX, %rax
    mov SAVED_R10, %r10
.endm

.macro function name
    .globl \name
    .hidden \name
    .type \name, @function
\name:
.endm

    .text
    .balign 64
function lanltrace_interposer
    .cfi_startproc
    .cfi_personality 0x1b, interposer_personality /* pc-relative */
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    sub $80 + KEPT_CALL_SIZE, %rsp
    mov %rdi, ARGUMENT(0)
    mov %rsi, ARGUMENT(1)
    mov %rdx, ARGUMENT(2)
    mov %rcx, ARGUMENT(3)
    mov %r8, ARGUMENT(4)
    mov %r9, ARGUMENT(5)
    mov %rax, SAVED_RAX
    mov %r10, SAVED_R10
    lea ARGUMENT(0), %rdi
    mov %r11d, %esi
    and $-16, %rsp
    call interposer_enter
    mov %rax, %r11
    test %rdx, %rdx
    js 3f

    /* The copy of the stack arguments keeps their alignment, up to 64 bytes. */
    lea 128 + KEPT_CALL_SIZE + 63(%rdx), %rax
    and $-64, %rax
    lea 16(%rbp), %rcx
    sub %rax, %rcx
    mov %rcx, %rsp
    jmp 2f
1:  mov 24(%rbp, %rdx), %rax
    mov 16(%rbp, %rdx), %rcx
    mov %rax, 8(%rsp, %rdx)
    mov %rcx, (%rsp, %rdx)
2:  sub $16, %rdx
    jns 1b
    load_arguments
    call *%r11
    .globl interposer_return
    .hidden interposer_return
interposer_return:
    mov %rax, RESULT
    mov %rdx, SECOND_RESULT
    lea ARGUMENT(0), %rdi
    call interposer_leave
    mov RESULT, %rax
    mov SECOND_RESULT, %rdx
    .cfi_remember_state
    leave
    .cfi_def_cfa %rsp, 8
    .cfi_restore %rbp
    ret

    .cfi_restore_state
3:  load_arguments
    leave
    .cfi_def_cfa %rsp, 8
    .cfi_restore %rbp
    jmp *%r11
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
    mov $index, %r11d
    jmp lanltrace_interposer
    .balign FUNCTION_STUB_SIZE, 0xcc
    .set index, index + 1
    .endr
    .cfi_endproc
    .size interposer_stubs, . - interposer_stubs

    .section .note.GNU-stack, "", @progbits
