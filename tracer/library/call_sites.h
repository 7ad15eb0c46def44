/* The places from which a rank's processes call library functions. */
#pragma once

#include "tracer/library/selection.h"
#include "tracer/library/state.h"
#include "tracer/stacks/unwind.h"

struct call_site {
    const struct function_name *function;
    uint64_t offset;
    struct code_module module;      /* a NULL path for generated code */
    const struct call_site *caller; /* the next frame up, with --call-depth; or NULL */
    uint32_t id;
    uint8_t mode;
    struct mpi_signature mpi;
};

struct caller {
    uint64_t address, stack_pointer, frame_pointer;
};

struct unwind_cursor caller_cursor(const struct caller *caller);

/* The site of a call that the thread is making, whose row has its function and context, and has
 * been divided so many times. Fills in the rest of the row. Returns NULL if the function is not
 * ours. */
struct call_site *call_site_of(struct library_thread *thread, const struct caller *caller,
                               unsigned divisions, struct site *row);
/* Or NULL. */
const struct call_site *call_site_find(const struct library *library, uint32_t id);
void call_sites_release(struct library *library);
