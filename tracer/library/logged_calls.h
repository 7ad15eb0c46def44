/* The library calls that have been entered and have not returned. Each thread has a stack of them.
 * A user-level thread takes its calls along when it changes stacks or threads: those are parked
 * until it returns from them. */
#pragma once

#include "tracer/library/slot_reader.h"

struct logged_call {
    struct journal_entry entry;
    const struct call_site *site;
    struct group *file;
    uint64_t frame;
    int64_t flags_outside; /* the thread's call_flags, once it has left this call */
    bool is_elsewhere;     /* only a place in the stack: another thread has it, or has had it */
};

void logged_call_begin(struct slot_reader *reader, const struct event *event, int64_t time,
                       const struct call_site *site);
void logged_call_resume(struct slot_reader *reader, const struct event *event,
                        const struct call_site *site);
void logged_call_take_details(struct library *library, struct logged_call *call,
                              const struct call_details *details);
/* These two take the innermost call from the stack. */
void logged_call_close(struct slot_reader *reader);
void logged_call_park(struct slot_reader *reader);
/* For the last thread of an address space: its parked calls will never be resumed. */
void logged_calls_close_parked(const struct library_thread *thread);
