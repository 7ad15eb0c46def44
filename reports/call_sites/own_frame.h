/* Which frame of a sampled stack is the user's own. */
#pragma once

#include "reports/reader/sites.h"

/* For a site of I/O that has been located. The result lasts as long as the run. */
const char *site_own_location(const struct site *innermost);
