/* Fills a call's record from its raw arguments: values, names, and the file that it is about. */
#pragma once

#include "tracer/events/observer.h"

/* Starts the first entry's record, and takes the call's references to files. */
void arguments_decode(struct observer *observer, struct actor *actor, const struct call_plan *plan);
/* What the path at this index is relative to, or NULL; and its name. */
const struct open_file *arguments_base_of(const struct actor *actor, const struct call_plan *plan,
                                          int index);
struct text arguments_directory_of(const struct actor *actor, const struct call_plan *plan,
                                   int index);
/* Adds what the call wrote through its pointers. */
void arguments_add_outputs(struct actor *actor, const struct call_plan *plan);
/* For rename and link: whether the new name matches. */
bool arguments_second_path_matches(const struct actor *actor, const struct call_plan *plan,
                                   struct pattern *pattern);
