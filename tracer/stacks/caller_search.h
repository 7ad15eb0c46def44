/* /proc gives a blocked thread's stack pointer, but not the frame pointer that unoptimised code
 * and functions with variable-length arrays are unwound by. This finds it on the stack. */
#pragma once

#include "tracer/stacks/unwind.h"

enum frame_finding {
    FRAME_NOT_FOUND, /* no value fits, or several do */
    FRAME_LIKELY,
    FRAME_CERTAIN, /* it is where the function's prologue put it */
};

/* After UNWIND_NEEDS_REGISTER: gives the cursor that register, if it is found. */
enum frame_finding caller_search(struct address_space *space, Dwarf_Frame *rules,
                                 struct unwind_cursor *cursor);
