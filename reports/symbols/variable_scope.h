/* What the expressions for one frame's variables can see in a snapshot. */
#pragma once

#include "common/elf/dwarf_expression.h"
#include "reports/symbols/call_path.h"

/* For a step whose frame has a state and whose source has scopes. It borrows both arguments, and
 * the steps above this one. */
struct expression_scope variable_scope(const struct snapshot *snapshot,
                                       const struct call_step *step);
