#pragma once

#include <stdint.h>

struct rank {
    uint32_t number;
    uint32_t count; /* of ranks in the job, or 0 if the launcher does not say */
};

/* Reads a launcher's variables from an environment list. With none, it is rank 0 of 1. */
struct rank rank_from_environment(char *const *environment);
/* The NAME=NUMBER entry from which that takes the rank, or NULL. */
const char *rank_variable(char *const *environment);
