/* Plans a run, and plays the plan on paper. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Returns when the replay would end on storage that takes so long for each byte, and no time for
 * anything else. Aborts if the plan would deadlock, or holds a path that could lead outside. */
int64_t plan_model_play(const char *run_directory, bool is_fast, int64_t ns_a_byte);
