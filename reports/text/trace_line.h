/* Records as the lines of `strace -f -ttt -T -y`. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/int_map.h"
#include "common/format/record.h"

/* The last line written, which the call's continuations are inserted into. */
struct open_line { /* all zeros: there is none */
    size_t tail;   /* bytes from the place of insertion to the buffer's end */
    int64_t tid, time;
};

/* Whether put_trace_line would add the record to that line, and not start another. */
bool trace_line_takes(const struct open_line *line, const struct record *record);
/* Calls, signals and process ends give a line; other kinds give nothing. `wall_offset` and `sites`,
 * which may be NULL, are the stream's. Zero `line` whenever the buffer is emptied. */
void put_trace_line(struct buffer *buffer, struct open_line *line, const struct record *record,
                    int64_t wall_offset, const struct int_map *sites);
/* "exited with 3", "killed by SIGSEGV (core dumped)". */
void put_wait_status(struct buffer *buffer, int64_t stored);
