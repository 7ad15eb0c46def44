#pragma once

#include "common/base/text.h"

/* Joins `name` to the absolute, folded `directory` unless it is absolute itself, and folds ".",
 * ".." and "//" without looking at any file. `joined` needs room for both and two bytes more.
 * The result is absent if `name` is, or if it is relative and `directory` is no absolute path. */
struct text path_resolve(char *joined, struct text directory, struct text name);
