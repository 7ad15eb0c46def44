/* Decides when a rank gets its last look. Each is for a thread that is stopped. */
#pragma once

#include <signal.h>

#include "tracer/inspect/process_status.h"
#include "tracer/live/live.h"

void ending_see_crash(struct live *live, const struct thread *thread,
                      const struct failure_point *point, bool is_culprit);
/* Before it is delivered. */
void ending_see_signal(struct live *live, const struct thread *thread, const siginfo_t *info,
                       enum signal_effect effect);
/* In exit_group. */
void ending_see_exit(struct live *live, const struct thread *thread,
                     const struct registers *registers);
/* At the thread's last stop, which is the only sign of SIGKILL. */
void ending_see_death(struct live *live, const struct thread *thread, int wait_status);
