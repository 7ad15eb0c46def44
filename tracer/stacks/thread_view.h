/* What is known of one thread, to unwind it from. */
#pragma once

#include "tracer/arch/unwinding.h"

enum {
    NOT_IN_CALL = -1
};

struct thread_view {
    pid_t tid;
    struct dwarf_registers registers; /* the app's own; the stack pointer and address at least */
    int call;                         /* the system call that it is blocked in, or NOT_IN_CALL */
    uint64_t arguments[CALL_ARGUMENTS];
    uint64_t switches;   /* how often it had left the CPU */
    bool may_be_stopped; /* the caller is ready to stop this blocked thread; false unless set */
};

/* For a stopped thread. `in_call` says to report the call that the registers show. */
struct thread_view thread_view_of_registers(pid_t tid, const struct registers *registers,
                                            bool in_call);

enum thread_activity {
    THREAD_IS_BLOCKED, /* or stopped */
    THREAD_IS_RUNNING,
    THREAD_IS_GONE,
    THREAD_IS_FORBIDDEN, /* errno says why */
};

/* Asks /proc, which never wakes the thread. Only THREAD_IS_BLOCKED fills in the view. */
enum thread_activity thread_view_of_blocked(pid_t tid, struct thread_view *view);
/* Whether it has not run since then, so that its stack, read meanwhile, belongs to the view. */
bool thread_view_is_current(const struct thread_view *view);

/* Whether it waits in a call that the kernel takes up again after a stop, with nothing lost. */
bool thread_view_wait_resumes(const struct thread_view *view);

/* For a view that is in a call. */
const char *thread_view_call_name(const struct thread_view *view);
/* The file that its call is on, for the caller to free; or NULL. */
char *thread_view_file(const struct thread_view *view);
