/* One thread's stack with names: its real and inlined frames, outermost first. */
#pragma once

#include "reports/stacks/symbolizer.h"

struct call_step {
    /* Never NULL, and printable. Without a symbol it is like "libfoo.so+0x12ab". */
    char *function;
    const struct source_frame *source; /* never NULL */
    const struct code_place *place;    /* NULL outside any module */
    const struct stack_frame *frame;   /* NULL for a step that stands for missing frames */
    size_t depth;                      /* how many steps come before it */
    bool is_in_program;
};

struct call_path {
    size_t count;
    struct call_step *steps;
};

/* It points into the snapshot and the symbolizer. */
struct call_path call_path_of(struct symbolizer *symbolizer, const struct snapshot *snapshot,
                              const struct thread_stack *thread);
/* The steps that tell ranks apart: none above main, and none inside an MPI call, where a waiting
 * rank is somewhere else at each look. The result borrows from `path`. */
struct call_path call_path_essentials(struct call_path path);
void call_path_release(struct call_path *path);
