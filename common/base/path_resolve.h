#pragma once

#include "common/base/text.h"

/* Joins `name` to the absolute, folded `directory` unless it is absolute itself, and folds ".",
 * ".." and "//" without looking at any file. `joined` needs room for both and two bytes more.
 * The result is absent if `name` is, or if it is relative and `directory` is no absolute path. */
struct text path_resolve(char *joined, struct text directory, struct text name);

static inline bool path_is_absolute(struct text path)
{
    return path.data && path.size > 0 && path.data[0] == '/';
}

struct path_parts {
    struct text directory, name;
};

/* At the last slash of an absolute path. "/" is the empty name in "/". */
struct path_parts path_split(struct text path);
/* The absolute `path` as it would be if `directory` were the root; absent if it lies outside. */
struct text path_within(struct text directory, struct text path);
