/* Being traced must not interrupt a call. But a traced thread is woken by signals that it ignores,
 * and by the tracer's own stops; some calls then fail with EINTR or stop short. Such a call is made
 * again with its remaining time or bytes, and stays one event. Between its attempts the registers
 * are the app's own, so that a real signal can still end it as it would have untraced. */
#pragma once

#include "tracer/threads/rank.h"

/* At a call's exit. Returns true if the call is to be made again, by the kernel or by us. Else the
 * registers hold the result of the whole call. */
bool resumption_suspend(const struct traced_rank *rank, struct thread *thread,
                        struct registers *registers);
/* At the entry of the next attempt. */
void resumption_continue(struct thread *thread, struct registers *registers, int64_t now);
