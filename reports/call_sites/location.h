/* Where in the source a call is made: "/abs/file.c:42", or else "function+0x4e", or else
 * "module+0x1a2b". With --call-depth, its callers follow, each after " < ". */
#pragma once

#include "reports/reader/run.h"
#include "reports/symbols/symbolizer.h"

/* For the caller to free. `module` may be NULL. */
char *location_of(struct symbolizer *symbolizer, const struct code_module *module, uint64_t offset,
                  const char *function);

/* Gives their locations to the run's sites of I/O, or to those of library calls. */
void sites_locate(const struct run *run, bool of_io);
/* The same for both, and keeps them in the run, because programs get rebuilt. Returns 0 or -1. */
int sites_locate_for_good(const struct run *run, const char *directory, struct error *error);
