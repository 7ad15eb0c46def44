#pragma once

#include "reports/analysis/analysis.h"

/* Reads the run, and fills in the events, classes, files and ranks. */
void gather(struct analysis *analysis, struct notes *notes, const struct progress_sink *progress);
