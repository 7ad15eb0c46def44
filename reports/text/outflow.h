/* Text on its way to a stream, written in large pieces. The first failure sticks. */
#pragma once

#include <stdio.h>

#include "common/base/buffer.h"

struct outflow { /* all zeros but `file` at first */
    FILE *file;
    struct buffer text;
    void (*encode)(struct buffer *piece); /* or NULL: changes each piece before it is written */
    int failure;                          /* an errno value */
};

void outflow_flush(struct outflow *outflow);

/* Writes the text once there is enough of it. Returns whether to go on. */
static inline bool outflow_drain(struct outflow *outflow)
{
    if (outflow->text.size >= (size_t)64 * 1024)
        outflow_flush(outflow);
    return !outflow->failure;
}

/* Writes the rest, and leaves the stream open. Returns 0, or -1 with errno set. */
int outflow_end(struct outflow *outflow);
