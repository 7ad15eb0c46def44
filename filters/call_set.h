/* Which calls a filter selects. */
#pragma once

#include <stdbool.h>

#include "common/base/error.h"
#include "filters/syscall.h"

struct call_set {
    bool selected[SYSCALL_LIMIT];
};

/* From --filter, --filter-file, or the default file if both are NULL. A bad regex, and a filter
 * that selects nothing, are errors. Returns 0 or -1. */
int call_set_select(struct call_set *set, const char *regex, const char *file, struct error *error);

/* The shipped filter file, comments and all. */
const char *default_filter_text(void);
