#include "filters/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>

#include "common/base/memory.h"

struct pattern {
    pcre2_code *code;
};

struct pattern *pattern_create(const char *regex, enum pattern_scope scope, struct error *error)
{
    uint32_t options = (scope == PATTERN_ANYWHERE ? 0 : PCRE2_ANCHORED | PCRE2_ENDANCHORED) |
                       (scope == PATTERN_WHOLE_NAME ? PCRE2_CASELESS : 0);
    int cause;
    PCRE2_SIZE offset;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)regex, PCRE2_ZERO_TERMINATED, options, &cause, &offset, NULL);
    if (!code) {
        PCRE2_UCHAR message[256];
        pcre2_get_error_message(cause, message, sizeof message);
        error_set(error, "\"%.300s\": %s at column %zu", regex, message, offset + 1);
        return NULL;
    }
    /* Paths are matched for every call. If this fails, pcre2_match interprets instead. */
    if (scope == PATTERN_ANYWHERE)
        pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
    struct pattern *pattern = allocate(sizeof *pattern);
    pattern->code = code;
    return pattern;
}

void pattern_destroy(struct pattern *pattern)
{
    if (!pattern)
        return;
    pcre2_code_free(pattern->code);
    free(pattern);
}

bool pattern_matches(struct pattern *pattern, struct text subject)
{
    static _Thread_local pcre2_match_data *match;
    if (!match)
        match = must_have(pcre2_match_data_create(1, NULL));
    /* A match that ran out of resources counts as one: better to log a call than to lose it. */
    return subject.data && pcre2_match(pattern->code, (PCRE2_SPTR)subject.data, subject.size, 0, 0,
                                       match, NULL) != PCRE2_ERROR_NOMATCH;
}
