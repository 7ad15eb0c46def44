#pragma once

#include "common/base/buffer.h"
#include "reports/symbols/debug_info.h"

/* As in "const char *" or "double[3][4]". NULL is void. */
void put_type_name(struct buffer *out, Dwarf_Die *type);
