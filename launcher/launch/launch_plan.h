/* The user's command, checked against the file system. */
#pragma once

#include "launcher/launch/launch_list.h"

struct launch_plan {
    const char *launcher;          /* as the user named it; NULL for a lone program */
    const struct dialect *dialect; /* likewise */
    struct launch_list list;
    char *const *first_program; /* with its arguments, and without a Python that we have added */
    bool is_left_to_launcher; /* after a failure: there is nothing for us to do, as in --version */
    int refusal_status;       /* after a failure: 127 or 126, as from a shell, or 0 */
};

/* `command` is not empty. Reads the files that it names and looks for its programs. Changes
 * nothing. Returns 0 or -1; release the plan either way. */
int launch_plan_init(struct launch_plan *plan, char *const *command, bool has_launcher,
                     struct error *error);
/* The job's size by the command line, or 0 if that does not say. */
int launch_plan_ranks(const struct launch_plan *plan);
void launch_plan_release(struct launch_plan *plan);
