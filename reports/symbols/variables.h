/* A frame's parameters and locals, from its debug information and a snapshot's memory. */
#pragma once

#include "reports/symbols/call_path.h"

/* `declaration` is like "int count". Both texts are printable, and last only for the call. */
typedef void variable_handler(void *context, const char *declaration, const char *value);

/* Visits nothing unless the snapshot was taken with SNAPSHOT_VARIABLES. */
void variables_visit(const struct snapshot *snapshot, const struct call_step *step,
                     variable_handler *handle, void *context);
