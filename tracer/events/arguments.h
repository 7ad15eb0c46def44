/* Fills a call's record from its raw arguments: values, names, and the file that it is about. */
#pragma once

#include "tracer/events/observer.h"

/* Starts the first entry's record, and takes the call's references to files. */
void arguments_decode(struct actor *actor, const struct call_plan *plan);
/* Adds what the call wrote through its pointers. */
void arguments_add_outputs(struct actor *actor, const struct call_plan *plan);
/* For rename and link: whether the new name matches. */
bool arguments_second_path_matches(const struct actor *actor, const struct call_plan *plan,
                                   struct pattern *pattern);
