#include "common/wire/answers.h"

#include <stdlib.h>

#include "common/base/memory.h"

void answers_add(struct answers *answers, uint32_t rank, bool has_ended, struct text bytes)
{
    struct text copy = {copy_bytes(bytes.size ? bytes.data : "", bytes.size), bytes.size};
    ARRAY_APPEND(answers->items, answers->count, (struct answer){rank, has_ended, copy});
}

void answers_release(struct answers *answers)
{
    for (size_t i = 0; i < answers->count; i++)
        free((char *)answers->items[i].bytes.data);
    free(answers->items);
    *answers = (struct answers){0};
}

static struct snapshot *snapshot_of_ended_rank(void)
{
    struct snapshot *snapshot = allocate(sizeof *snapshot);
    *snapshot = (struct snapshot){.host = copy_string("-"),
                                  .program = copy_string("-"),
                                  .trouble = copy_string(SNAPSHOT_HAS_ENDED),
                                  .state = 'X'};
    return snapshot;
}

void answers_fill_survey(const struct answers *answers, struct survey *survey)
{
    for (size_t i = 0; i < answers->count; i++) {
        const struct answer *answer = &answers->items[i];
        struct snapshot *snapshot =
            answer->has_ended ? snapshot_of_ended_rank() : snapshot_decode(answer->bytes);
        if (snapshot) {
            snapshot->rank = answer->rank;
            survey_add(survey, snapshot);
        }
    }
}
