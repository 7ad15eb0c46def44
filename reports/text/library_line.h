/* A library call's arguments, as people read them. */
#pragma once

#include "common/base/buffer.h"
#include "common/format/library_call.h"
#include "reports/text/amounts.h"

/* "MPI_COMM_WORLD", or "comm-1a2b3c4d", which is the same on all of its ranks. */
struct phrase comm_name(int64_t id);
/* What stands between the parentheses. */
void put_library_arguments(struct buffer *buffer, const struct call_record *call);
