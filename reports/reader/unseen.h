/* Processes of the job that tracers know of, but could not follow. */
#pragma once

#include "reports/reader/remarks.h"
#include "reports/reader/run.h"

#define INNER_LAUNCH_REMEDY "put `lanltrace` before that launcher, not before the script"

void unseen_describe(const struct run *run, struct remarks *missing);
