/* Lines for people about what a run lacks. */
#pragma once

#include <stddef.h>

enum {
    /* How many things of one kind are named before the rest are only counted. */
    REMARKS_OF_A_KIND = 8
};

struct remarks { /* all zeros is an empty list */
    char **lines;
    size_t count;
};

/* Takes over `line`, which is on the heap. */
void remarks_add(struct remarks *remarks, char *line);
void remarks_add_copies(struct remarks *remarks, const struct remarks *others);
void remarks_release(struct remarks *remarks);
