/* A compiled PCRE2 regex over bytes. */
#pragma once

#include "common/base/error.h"
#include "common/base/text.h"

struct pattern;

enum pattern_scope {
    PATTERN_ANYWHERE,   /* for paths */
    PATTERN_WHOLE_NAME, /* for syscall names, in either letter case */
    PATTERN_WHOLE_SYMBOL,
};

/* Returns NULL with an error such as: "read|(write": missing closing parenthesis at column 12 */
struct pattern *pattern_create(const char *regex, enum pattern_scope scope, struct error *error);
/* Accepts NULL. */
void pattern_destroy(struct pattern *pattern);
bool pattern_matches(struct pattern *pattern, struct text subject);
