/* How much of a run is analysed, and in what detail. */
#pragma once

#include "reports/reader/events.h"
#include "reports/reader/selection.h"

struct scope { /* all zeros is the usual */
    struct selection selection;
    struct pattern
        *app_path;         /* files that match are the app's, whatever their names say; or NULL */
    bool lists_every_file; /* however many there are */
    bool skips_lines;      /* which spares reading the programs' debug information */
};

/* Ranks aside. */
bool scope_takes(const struct scope *scope, const struct event *event);
