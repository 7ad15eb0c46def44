/* What stands between a call's parentheses, as strace -y shows it. */
#pragma once

#include "common/base/buffer.h"
#include "filters/syscall.h"

/* Returns the place in the buffer where the call's continuations belong, or 0 if it takes none. */
size_t put_arguments(struct buffer *buffer, const struct call_record *call);
/* The text to insert at that place. */
void put_continuation(struct buffer *buffer, const struct call_record *call);

/* "3</path>", or only the number if the name is unknown. */
void put_descriptor(struct buffer *buffer, int64_t fd, struct text name);
