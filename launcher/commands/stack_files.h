/* The files that `lanltrace stacks` leaves. */
#pragma once

#include "reports/stacks/tree.h"

/* Writes PROGRAM.dot and PROGRAM.html in `directory`, which is made if need be; or if that is NULL,
 * in a new STAT_results/PROGRAM.NNNN. Says where on stderr. Returns 0 or -1. */
int stack_files_write(const struct stack_tree *tree, const char *directory, struct error *error);
