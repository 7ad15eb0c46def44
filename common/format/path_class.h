/* Tells the app's data from the files that any program touches. */
#pragma once

#include <jansson.h>

#include "common/base/text.h"

enum path_class {
    PATH_APP,
    PATH_SYSTEM, /* libraries, settings, devices, /proc and /sys */
    PATH_MPI,    /* an MPI library's shared memory, session files, settings and network devices */
    PATH_OTHER,  /* pipes, sockets, semaphores, memfds, and files whose names are unknown */
    PATH_CLASSES,
};

/* Anonymised names no longer show their class, so such a run has this file in records/: an object
 * from each path that is not the app's to the name of its class. */
#define SET_APART_FILE "set-apart.json"

extern const char *const path_class_names[PATH_CLASSES];

/* `set_apart` is that file's object, or NULL to judge by the name. */
enum path_class path_class_of(const json_t *set_apart, struct text path);
