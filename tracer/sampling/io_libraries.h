/* The libraries through which programs reach their files. No frame of theirs is the user's own. */
#pragma once

#include "tracer/stacks/address_space.h"

enum code_owner {
    CODE_OF_USER, /* as far as can be told here */
    CODE_OF_LIBRARY,
    CODE_OF_C_LIBRARY,
};

/* Adds the THROUGH_ traits that a frame at this offset shows. */
enum code_owner code_owner_of(const struct loaded_module *module, uint64_t offset,
                              unsigned *traits);
/* Whether a file of Python is part of Python or of an installed package. */
bool script_is_installed(const char *path);
