/* A working directory and a root, shared by the threads that CLONE_FS joins. */
#pragma once

#include "tracer/model/open_file.h"
#include "tracer/model/view.h"

struct working_directory {
    struct open_file *file; /* NULL if unknown */
    struct view *view;
    int sharers;
};

/* These two take references of their own. */
struct working_directory *working_directory_create(struct open_file *file, struct view *view);
void working_directory_change(struct working_directory *directory, struct open_file *file);
struct working_directory *working_directory_share(struct working_directory *directory);
/* Drops one sharer. Accepts NULL. */
void working_directory_release(struct working_directory *directory);
