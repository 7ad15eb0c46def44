/* Of a run with very many files, only the largest and the slowest are described one by one. */
#pragma once

#include <stdatomic.h>

#include "reports/reader/events.h"

enum {
    DESCRIBED_FILES_MAX = 110000
};

enum file_fate {
    FILE_IS_TO_FOLD,
    FILE_IS_FOLDED, /* and has been counted */
    FILE_IS_DESCRIBED,
};

/* The fate of each file by its number, for the caller to free; or NULL if all are described. */
atomic_uchar *census_take(const struct run *run, const struct progress_sink *progress);
