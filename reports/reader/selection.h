/* Which events an export or a report takes: those that pass every test. */
#pragma once

#include "common/base/rank_set.h"
#include "filters/pattern.h"

struct selection {         /* all zeros takes everything */
    struct rank_set ranks; /* or empty */
    struct pattern *path;  /* or NULL */
    struct pattern *call;  /* or NULL */
    int64_t from, to;      /* an event's start is at or after `from`, and before `to` unless 0 */
};

bool selection_takes_all(const struct selection *selection);
bool selection_takes_rank(const struct selection *selection, uint32_t rank);
bool selection_takes_time(const struct selection *selection, int64_t time);
/* Either path may be absent, and the call NULL. */
bool selection_takes(const struct selection *selection, int64_t time, const char *call,
                     struct text path, struct text new_path);
void selection_release(struct selection *selection);
