/* What the exports say of one event, whatever kind of record it came from. */
#pragma once

#include "reports/run/merge.h"

struct row {          /* numbers may be UNKNOWN, and paths absent */
    const char *call; /* needs no escapes; NULL for an event that is no call, such as a signal */
    int64_t duration, result;
    int error_number; /* or 0 */
    bool has_path, has_new_path;
    struct text path, new_path;
    int64_t fd;            /* or -1 */
    const char *operation; /* "read", "write", or NULL if there is no offset or bytes either */
    int64_t offset, bytes;
};

/* The row lasts as long as the record, and until `scratch` is used again. */
struct row row_of(const struct record *record, struct buffer *scratch);
