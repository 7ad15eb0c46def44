/* Which calls the tracer must see, and the seccomp program that makes them stop. */
#pragma once

#include <linux/filter.h>

#include "filters/call_set.h"

/* A ppoll whose last, unused, argument is this never stops: a process waits in it for a tracer. */
#define FREE_WAIT_MARK UINT64_C(0x6c616e6c77616974)

struct stop_policy {
    struct call_set logged;
    bool count_uncaptured; /* every call stops */
    bool fast_path;
    /* With the fast path: calls made from these addresses never stop. They share their top half. */
    uint64_t recorder_calls_start, recorder_calls_end;
};

/* Whether the call is logged or feeds the descriptor model, so that counting it is not enough. */
bool stop_policy_observes(const struct stop_policy *policy, int number);

/* Whether the call is logged and may be on a file, so that its place in the source matters. */
bool stop_policy_samples(const struct stop_policy *policy, int number);

/* Fills `program`, whose instructions are the caller's to free. Returns 0 or -1. */
int stop_policy_compile(const struct stop_policy *policy, struct sock_fprog *program,
                        struct error *error);
