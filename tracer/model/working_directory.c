#include "tracer/model/working_directory.h"

#include <stdlib.h>

#include "common/base/memory.h"

struct working_directory *working_directory_create(struct open_file *file, struct view *view)
{
    struct working_directory *directory = allocate(sizeof *directory);
    *directory = (struct working_directory){open_file_retain(file), view_retain(view), 1};
    return directory;
}

void working_directory_change(struct working_directory *directory, struct open_file *file)
{
    struct open_file *previous = directory->file;
    directory->file = open_file_retain(file);
    open_file_release(previous);
}

struct working_directory *working_directory_share(struct working_directory *directory)
{
    directory->sharers++;
    return directory;
}

void working_directory_release(struct working_directory *directory)
{
    if (!directory || --directory->sharers > 0)
        return;
    open_file_release(directory->file);
    view_release(directory->view);
    free(directory);
}
