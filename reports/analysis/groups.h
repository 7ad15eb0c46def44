/* The app's traffic, rolled up under names: directories, name patterns and programs. */
#pragma once

#include "reports/analysis/file_set.h"

struct group {
    struct text name;
    uint64_t members; /* files, or processes */
    size_t index;     /* in the order that they were met */
    struct traffic traffic;
};

struct groups { /* all zeros is none */
    struct string_map by_name;
    struct group **sorted; /* once finished: the most time first */
    size_t count;
};

void groups_count(struct groups *groups, struct text name, uint64_t members,
                  const struct traffic *traffic);
void groups_finish(struct groups *groups);
void groups_clear(struct groups *groups);

/* These two are finished. A pattern is such as "/scratch/dump.*.txt", and has several files. */
struct groups groups_by_directory(const struct file_set *files);
struct groups groups_by_pattern(const struct file_set *files);
