/* One thread's stack with names: its real and inlined frames, outermost first. */
#pragma once

#include "reports/symbols/symbolizer.h"

/* Where Open MPI's aborts and fatal errors end up. */
#define OPEN_MPI_ABORT "ompi_mpi_abort"
/* A failed MPICH call jumps to a function whose name starts so, and may leave no frame. */
#define MPICH_ERROR "MPIR_Err_return_"

struct call_step {
    /* Never NULL, and printable. Without a symbol it is like "libfoo.so+0x12ab". */
    char *function;
    const struct source_frame *source; /* never NULL */
    const struct code_place *place;    /* NULL outside any module */
    const struct stack_frame *frame;   /* NULL for a step that stands for missing frames */
    size_t depth;                      /* how many steps come before it */
    bool is_in_program;
    struct source_frame *script; /* owned: the source of a step of Python, which has no frame */
};

struct call_path {
    size_t count;
    struct call_step *steps;
};

/* It points into the snapshot and the symbolizer. */
struct call_path call_path_of(struct symbolizer *symbolizer, const struct snapshot *snapshot,
                              const struct thread_stack *thread);
/* Where Python's own frames are known, drops those of its interpreter, and all that led to it. */
void call_path_hide_interpreter(struct call_path *path);
/* Shortens the long names of C++. */
void call_path_abridge(struct call_path *path);
/* The steps that tell ranks apart: none above main, and none inside an MPI call, where a waiting
 * rank is somewhere else at each look. The result borrows from `path`. */
struct call_path call_path_essentials(struct call_path path);
/* Makes one step, like "(inside libfoo.so)", of each run of a library's frames that have no names.
 * Their offsets would give each busy rank a branch of its own. */
void call_path_fold_unnamed(struct call_path *path, const struct snapshot *snapshot);
void call_path_release(struct call_path *path);
