/* Stops one thread of an untraced process, and lets it go as if nothing had happened.
 *
 * It may have been inside a call, or have entered one since we looked. The stop then makes that
 * call fail with EINTR or return short, which is mended here: a failed call is made again, and a
 * short one is seen through to its end, however long that takes. */
#pragma once

#include "tracer/arch/registers.h"

struct interruption {
    pid_t tid;
    struct registers registers; /* at the stop */
    int signal;                 /* that arrived first and must still be delivered, or 0 */
    bool is_in_call;
};

/* Waits for the stop. Returns false, with errno set, if it cannot be traced or has ended. */
bool interruption_begin(struct interruption *interruption, pid_t tid);
bool interruption_found_waiting(const struct interruption *interruption);
/* Lets the thread go. Returns false if it is still traced, to finish a call. */
bool interruption_end(struct interruption *interruption);
/* Returns when the calls of those that were still traced have ended. */
void interruptions_finish(struct interruption *interruptions, size_t count);
