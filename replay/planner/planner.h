/* Turns a run into a plan, in one pass in order of time. Memory follows the run's names and
 * threads, never its calls. */
#pragma once

#include "common/base/progress.h"
#include "reports/reader/remarks.h"
#include "reports/reader/run.h"

struct plan_order {
    const struct run *run;
    int fd;             /* of an empty file for the plan; the planner closes it */
    uint32_t preparers; /* the inputs are made by the ranks of the first so many places */
    bool drops_computing;
    struct progress_sink progress;
};

/* What a user should know before it starts. */
struct plan_facts {
    uint64_t calls, threads;
    uint64_t inputs, input_bytes;
    uint64_t output_bytes; /* at the moment when they are most */
    bool inputs_stay_cached;
    struct remarks missing;   /* from the run */
    struct remarks omissions; /* from the replay */
};

/* Returns 0, or -1 with errno set. Release the facts in either case. */
int plan_make(const struct plan_order *order, struct plan_facts *facts);
void plan_facts_release(struct plan_facts *facts);
