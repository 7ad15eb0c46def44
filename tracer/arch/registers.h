/* A stopped thread's registers, as a system call uses them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/format/record.h"

#include "cpu.h"

/* These fail only if the thread has been killed. */
bool registers_get(pid_t tid, struct registers *registers);
bool registers_set(pid_t tid, const struct registers *registers);

/* At a call's entry: whether it uses a 32-bit convention. */
bool registers_show_foreign_call(const struct registers *registers);
/* The kernel reads 32 bits of it. Numbers here are the table's, whatever the CPU's own are. */
int registers_number(const struct registers *registers);
void registers_arguments(const struct registers *registers, uint64_t arguments[CALL_ARGUMENTS]);
void registers_set_call(struct registers *registers, int number,
                        const uint64_t arguments[CALL_ARGUMENTS]);
int64_t registers_result(const struct registers *registers);
void registers_set_result(struct registers *registers, int64_t result);
uint64_t registers_address(const struct registers *registers);
void registers_set_address(struct registers *registers, uint64_t address);

/* At a call's entry, the kernel then skips it; at its exit, it does not restart it. */
void registers_cancel_call(struct registers *registers);
/* Cancels the call, and points the thread at the instruction that will make it again. */
void registers_rewind(struct registers *registers);

/* The address of `size` bytes below the stack that a signal could overwrite too. */
uint64_t registers_scratch(const struct registers *registers, size_t size);
/* At a handler's first instruction: whether the call that it interrupted will be made again. */
bool handler_will_restart_call(pid_t tid, const struct registers *registers);
