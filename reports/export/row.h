/* What the exports say of one event, whatever kind of record it came from. */
#pragma once

#include "reports/reader/events.h"

struct row {          /* numbers may be UNKNOWN, and paths absent */
    const char *call; /* needs no escapes; NULL for an event that is no call, such as a signal */
    int64_t duration, result;
    int error_number; /* or 0 */
    bool has_path, has_new_path;
    struct text path, new_path;
    int64_t file;          /* the reader's number */
    int64_t fd;            /* or -1 */
    const char *operation; /* "read", "write", or NULL  */
    int64_t offset, bytes;
    bool is_request;     /* of libaio or io_uring */
    const char *request; /* the name of one of io_uring, or NULL */
    int64_t completed;
    /* What a modeller needs beside: each is UNKNOWN where it does not apply. */
    int64_t open_flags, size, range_offset, length, command;
    const char *within; /* the logged library function around it, or NULL */
    /* Only a library call has these, and it has no operation. A receive's peer is its source. */
    const char *site;
    int64_t comm, peer, tag, source, source_tag;
};

/* The row lasts as long as the record, and until `scratch` is used again. */
void row_fill(struct row *row, const struct run *run, const struct event *event,
              struct buffer *scratch);
