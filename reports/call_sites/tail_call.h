#pragma once

#include "reports/symbols/symbolizer.h"

/* An optimised function that ends in a call jumps instead, so the call seems to be made by its
 * caller. Where the debug information shows just one such jump, returns the offset of that; and
 * otherwise `offset`. */
uint64_t follow_tail_call(struct symbolizer *symbolizer, const struct code_module *module,
                          uint64_t offset, const char *function);
