#pragma once

#include "common/base/buffer.h"
#include "common/elf/dwarf_expression.h"

/* A value of that type on one line of printable text. Long arrays and strings are cut. */
void put_value(struct buffer *out, const struct expression_scope *scope, Dwarf_Die *type,
               struct location location);
