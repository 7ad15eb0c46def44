/* A run's JSON files. One that is given by its name is in records/. */
#pragma once

#include <jansson.h>

#include "common/base/error.h"

/* Sets *root to NULL if there is no such file. Returns 0 or -1. */
int json_file_load(const char *run_directory, const char *name, json_t **root, struct error *error);
/* These take over `root`, which is NULL if it could not be built. They return 0 or -1. */
int json_file_write(const char *path, json_t *root, const char *why_no_text, struct error *error);
int json_file_save(const char *run_directory, const char *name, json_t *root, struct error *error);
