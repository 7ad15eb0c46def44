/* A working directory, shared by the threads that CLONE_FS joins. */
#pragma once

#include "tracer/model/open_file.h"

struct working_directory {
    struct open_file *file; /* NULL if unknown */
    int sharers;
};

/* These two take a reference of their own to `file`. */
struct working_directory *working_directory_create(struct open_file *file);
void working_directory_change(struct working_directory *directory, struct open_file *file);
struct working_directory *working_directory_share(struct working_directory *directory);
/* Drops one sharer. Accepts NULL. */
void working_directory_release(struct working_directory *directory);
