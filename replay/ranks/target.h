/* The directory that a replay goes into. */
#pragma once

#include <stdbool.h>

#include "common/base/error.h"

enum {
    ENDING_SIGNALS = 3
};

extern const int ending_signals[ENDING_SIGNALS];

struct target {
    const char *path;
    char *control; /* the path of its control directory */
    int fd;
    bool was_made;
};

/* For the first rank. It must be new or empty. Those signals then leave it empty, until they are
 * given other handlers. Returns 0 or -1. */
int target_claim(struct target *target, const char *path, struct error *error);
/* Removes the control directory; and the directory itself, if we made it and it is empty. */
void target_release(struct target *target, bool has_failed);
/* For the others: whether it holds anything that the first rank has not put there for them. */
bool target_is_used(const char *path);
