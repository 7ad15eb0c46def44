/* A frame's parameters and locals, from its debug information and a snapshot's memory. */
#pragma once

#include "reports/symbols/call_path.h"

/* `declaration` is like "int count". Both texts are printable, and last only for the call. */
typedef void variable_handler(void *context, const char *declaration, const char *value);

/* Visits nothing unless the snapshot was taken with SNAPSHOT_VARIABLES. */
void variables_visit(const struct snapshot *snapshot, const struct call_step *step,
                     variable_handler *handle, void *context);
/* The same for a global or a Fortran module's variable, named as NAME or SCOPE::NAME, in the module
 * of a step that has debug information. Returns whether it was found. */
bool variables_visit_global(const struct snapshot *snapshot, const struct call_step *step,
                            const char *name, variable_handler *handle, void *context);
