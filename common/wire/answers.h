/* What the ranks said to one question. Those that are not here did not answer in time. */
#pragma once

#include "common/format/survey.h"

struct answer {
    uint32_t rank;
    bool has_ended;
    struct text bytes; /* with a NUL after them; empty if the rank has ended */
};

struct answers { /* all zeros is none */
    size_t count;
    struct answer *items; /* in the order that they came */
};

/* Copies the bytes. */
void answers_add(struct answers *answers, uint32_t rank, bool has_ended, struct text bytes);
void answers_release(struct answers *answers);

/* For answers that are snapshots. A rank that has ended gets one that says so. */
void answers_fill_survey(const struct answers *answers, struct survey *survey);
