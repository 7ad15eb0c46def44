#pragma once

#include "common/base/error.h"

/* Stores this host's mounts and their block sizes in the run. Returns 0 or -1. */
int mount_survey_save(const char *run_directory, struct error *error);
