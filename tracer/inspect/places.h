/* Follows the symbolic links in the paths of directories, as a thread would. Each directory is
 * looked up once and then remembered, and only after the app's own call has been through it. */
#pragma once

#include <sys/types.h>

#include "tracer/model/view.h"

/* `path` is absolute, and may have any "." and "..". Unless it `was_there` for the app, nothing is
 * looked up below a directory that has been missing. */
struct place *place_find(struct view *view, pid_t tid, struct text path, bool was_there);
/* The name `path` has been given to another file, or to none. Forgets what depended on it. */
void places_notice_change(struct view *view, struct text path, bool is_only_removed);
/* The kernel has opened `real` for `given`. Forgets all if that shows a link to have changed. */
void places_check(struct view *view, pid_t tid, struct text given, struct text real);
