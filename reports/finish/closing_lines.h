#pragma once

#include <stddef.h>

#include "reports/finish/finish.h"

/* Says on stderr where the run is, what it holds, and what it lacks. */
void print_closing_lines(const char *run_name, const struct run_totals *totals);
/* run_finish, with its progress and then those lines. Returns 0 or -1. */
int run_finish_aloud(const char *run_directory, bool render_text, struct error *error);
