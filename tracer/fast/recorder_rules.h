#pragma once

#include "filters/stop_policy.h"
#include "tracer/shared/ring.h"

/* What the recorder does with each call, from the syscall table and the filter. */
void recorder_rules_fill(struct recorder_rule rules[SYSCALL_LIMIT],
                         const struct stop_policy *policy);
/* The most bytes that the recorder copies for an argument of this type. */
size_t recorder_copy_size(enum argument_type type);
