/* Which events an export takes: those that pass every test. */
#pragma once

#include "common/base/rank_set.h"
#include "filters/pattern.h"
#include "reports/export/row.h"

struct selection {         /* all zeros takes everything */
    struct rank_set ranks; /* or empty */
    struct pattern *path;  /* or NULL */
    struct pattern *call;  /* or NULL */
    int64_t from, to;      /* an event's start is at or after `from`, and before `to` unless 0 */
};

bool selection_takes_all(const struct selection *selection);
bool selection_takes(const struct selection *selection, int64_t time, const struct row *row);
void selection_release(struct selection *selection);
