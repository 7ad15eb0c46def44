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
/* Chooses the call to be made: at an entry, or before registers_rewind. */
void registers_set_call(struct registers *registers, int number,
                        const uint64_t arguments[CALL_ARGUMENTS]);
/* At an exit, puts back what the app asked for, and keeps the result. */
void registers_restore_call(struct registers *registers, int number,
                            const uint64_t arguments[CALL_ARGUMENTS]);
/* At an exit, for a CPU that has put the result in its place. */
void registers_recall_first(struct registers *registers, uint64_t first_argument);
int64_t registers_result(const struct registers *registers);
void registers_set_result(struct registers *registers, int64_t result);
uint64_t registers_address(const struct registers *registers);
void registers_set_address(struct registers *registers, uint64_t address);

/* At a call's entry, the kernel then skips it; at its exit, it does not restart it. */
void registers_cancel_call(struct registers *registers);
/* Cancels the call, and points the thread at the instruction that will make it again. */
void registers_rewind(struct registers *registers);

/* Where RESTARTS_ARE_HIDDEN, the kernel rewinds an interrupted call before a signal's or an
 * interrupt's stop, and keeps to itself whether a handler would make it fail. It does that only if
 * the thread is left where it is. Elsewhere such a stop looks like the call's exit.
 *
 * This makes it look so on every CPU, as far as the code shows. registers_set undoes that. */
void registers_see_call(struct registers *registers);
/* At such a stop, and at a call instruction: false if the kernel cannot have rewound that call. */
bool registers_may_be_rewound(const struct registers *registers);
/* At a signal's stop, puts the thread back at the exit of the call that it was to make again. */
void registers_return_to(struct registers *registers, const struct registers *at_exit);

/* The address of `size` bytes below the stack that a signal could overwrite too. */
uint64_t registers_scratch(const struct registers *registers, size_t size);
/* At a handler's first instruction: whether the call that it interrupted will be made again. */
bool handler_will_restart_call(pid_t tid, const struct registers *registers);
