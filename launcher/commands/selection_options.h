/* The options by which export and report choose calls. */
#pragma once

#include "common/base/options.h"
#include "reports/reader/selection.h"

#define SELECTION_HELP                                                                             \
    "  -r, --ranks LIST   only these ranks, such as 0-3,7\n"                                       \
    "  --path REGEX       only calls whose absolute path contains a match\n"                       \
    "  --call REGEX       only calls whose whole name matches\n"                                   \
    "  --from TIME        only calls that start then or later, in seconds since the run's "        \
    "start;\n"                                                                                     \
    "                     or with a unit, such as 250ms\n"                                         \
    "  --to TIME          only calls that start before then\n"

/* Rows for a selection that starts as NOTHING_SELECTED_YET. */
#define SELECTION_OPTIONS(selection)                                                               \
    RANKS_OPTION(&(selection)->ranks),                                                             \
        {"--path", option_path_pattern, .field = &(selection)->path},                              \
        {"--call", option_call_pattern, .field = &(selection)->call},                              \
        {"--from", option_time, .field = &(selection)->from},                                      \
    {                                                                                              \
        "--to", option_time, .field = &(selection)->to                                             \
    }
#define NOTHING_SELECTED_YET ((struct selection){.to = -1})

int option_time(const struct option_row *option, const char *value, struct error *error);
int option_path_pattern(const struct option_row *option, const char *value, struct error *error);
int option_call_pattern(const struct option_row *option, const char *value, struct error *error);
/* Once all options are known. Returns 0 or -1. */
int selection_settle(struct selection *selection, struct error *error);
