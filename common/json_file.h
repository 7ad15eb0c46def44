/* The JSON files of records/. */
#pragma once

#include <jansson.h>

#include "common/error.h"

/* Sets *root to NULL if there is no such file. Returns 0 or -1. */
int json_file_load(const char *run_directory, const char *name, json_t **root, struct error *error);
/* Takes over `root`. Returns 0 or -1. */
int json_file_save(const char *run_directory, const char *name, json_t *root, struct error *error);
