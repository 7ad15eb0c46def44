/* /proc gives a blocked thread's stack pointer, but not the frame pointer that unoptimised code
 * and functions with variable-length arrays are unwound by. This finds it on the stack. */
#pragma once

#include "tracer/stacks/unwind.h"

/* After UNWIND_NEEDS_REGISTER: gives the cursor that register. Returns false if no value fits. */
bool frame_search(struct address_space *space, Dwarf_Frame *rules, struct unwind_cursor *cursor);
