/* The three kinds of table in which CPython keeps the lines of a code object. */
#pragma once

#include "common/base/text.h"

/* The line of the instruction at that byte offset, or 0. Safe on any bytes. */
int python_line_at(int minor_version, struct text table, int first_line, int64_t offset);
