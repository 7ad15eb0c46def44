#pragma once

#include <stddef.h>

#include "common/base/error.h"
#include "common/base/memory.h"

/* The row of `table`, whose rows each start with their name, that is called `name` in either
 * letter case. Returns NULL with an error that lists the names. */
#define FIND_FORMAT(table, name, error)                                                            \
    find_format(table, COUNT_OF(table), sizeof((table)[0]), name, error)

const void *find_format(const void *rows, size_t count, size_t row_size, const char *name,
                        struct error *error);
