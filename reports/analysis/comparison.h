/* Two runs side by side. Files are matched by their names without directories and numbers, and
 * lines by their file's name and number. */
#pragma once

#include "reports/analysis/findings.h"

enum {
    BEFORE,
    AFTER,
    SIDES,
};

struct matched_files {
    struct text name; /* such as "dump.*.txt" */
    uint64_t files[SIDES];
    struct traffic traffic[SIDES];
};

struct matched_line {
    struct text name;
    struct io_site sites[SIDES]; /* a side that lacks it has no location */
};

struct comparison {
    const struct analysis *analyses[SIDES];
    struct findings findings[SIDES];
    struct string_map files, lines; /* of the two above; `entries` has the most time first */
};

struct comparison comparison_make(const struct analysis *before, const struct analysis *after);
void comparison_release(struct comparison *comparison);
/* Whether the other side lacks a finding of this kind. */
bool finding_is_only_on(const struct comparison *comparison, int side,
                        const struct finding *finding);
