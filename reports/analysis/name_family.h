/* Names that differ only in their numbers, such as those of checkpoints or of each rank's file. */
#pragma once

#include "common/base/buffer.h"

/* The name with each run of digits made one `mark`. */
void put_name_family(struct buffer *buffer, struct text name, char mark);
uint64_t name_family_hash(struct text name);
