/* The latest renames. A working directory or a directory's descriptor keeps its name in the trace,
 * and this tells where it has gone since. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/text.h"

enum {
    RENAMES_KEPT = 64
};

struct rename_log { /* all zeros is an empty one */
    uint64_t count;
    struct {
        struct buffer from, to;
    } renames[RENAMES_KEPT];
    struct buffer moved[2];
};

void rename_log_add(struct rename_log *log, struct text from, struct text to);
/* Where the absolute `path` leads that was true when the log had `since` renames. The result lasts
 * until the next call. */
struct text rename_log_follow(struct rename_log *log, uint64_t since, struct text path);
void rename_log_release(struct rename_log *log);
