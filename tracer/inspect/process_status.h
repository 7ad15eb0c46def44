/* What the kernel says of a traced thread and its process. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum signal_effect {
    SIGNAL_IS_IGNORED,
    SIGNAL_RUNS_HANDLER,
    SIGNAL_STOPS,
    SIGNAL_KILLS,
};

#define SIGNAL_BIT(signal) (UINT64_C(1) << ((signal)-1))

struct signal_state {     /* of SIGNAL_BITs */
    uint64_t deliverable; /* pending and not blocked */
    uint64_t ignored;     /* by request or by default */
    uint64_t caught;
};

struct signal_state signal_state_read(pid_t tid);
enum signal_effect signal_state_effect(const struct signal_state *state, int signal);

/* UNKNOWN if it cannot be read, as once its memory has gone. */
int64_t process_peak_bytes(pid_t tid);

/* Whether the program just executed would have gained privilege if it were not traced. */
bool program_wants_privilege(pid_t pid);
/* Whether the kernel found it blocked or stopped, and waited until it had left its CPU. */
bool thread_is_off_cpu(pid_t tid);
/* A size from its status, by a label such as "\nVmSize:"; or 0. */
uint64_t process_status_bytes(pid_t tid, const char *label);
