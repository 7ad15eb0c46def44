#pragma once

#include "reports/stacks/debug_info.h"
#include "reports/text/buffer.h"

/* As in "const char *" or "double[3][4]". NULL is void. */
void put_type_name(struct buffer *out, Dwarf_Die *type);
