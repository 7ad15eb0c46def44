/* What `lanltrace calls` prints. */
#pragma once

#include <stdio.h>

#include "reports/calls/call_counts.h"

struct call_list_format;

/* Returns NULL with an error that lists the formats. */
const struct call_list_format *call_list_format_find(const char *name, struct error *error);
/* Returns 0, or -1 with errno set. */
int call_list_write(const struct run *run, const struct call_list_format *format,
                    const struct rank_set *ranks, bool by_rank, FILE *file);
