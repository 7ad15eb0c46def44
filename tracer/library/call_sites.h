/* The places from which a rank's processes call library functions. */
#pragma once

#include "tracer/library/selection.h"
#include "tracer/library/state.h"

struct call_site {
    const struct function_name *function;
    uint64_t offset;
    struct code_module module; /* a NULL path for generated code */
    uint32_t id;
    uint8_t mode;
    struct mpi_signature mpi;
};

struct caller {
    uint64_t address, stack_pointer, frame_pointer;
};

/* The site of a call that the thread is making, and how many bytes of the caller's stack may hold
 * its arguments. Returns NULL if the function is not one of ours. */
struct call_site *call_site_of(struct library_thread *thread, uint32_t function_index,
                               const struct caller *caller, uint16_t *stack_bytes);
/* Or NULL. */
const struct call_site *call_site_find(const struct library *library, uint32_t id);
void call_sites_release(struct library *library);
