#pragma once

#include <stddef.h>

#include "reports/finish/finish.h"

/* Says on stderr where the run is, what it holds, and what it lacks. */
void print_closing_lines(const char *run_name, const struct run_totals *totals);
