/* Slurm may answer a rank's failure by killing the others with their tracers. So the first ranks
 * that exit with one wait here, until every tracer has taken a last look. */
#pragma once

#include "aggregator/live/router.h"

struct farewell { /* all zeros but the router at first */
    struct router *router;
    bool has_asked, is_over;
    struct rank_set waiting;
};

void farewell_hear(struct farewell *farewell, uint32_t rank);
