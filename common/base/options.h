/* Command lines, read by a table. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/base/error.h"

struct option_row;
/* Stores a value in option->field. Returns 0 or -1. */
typedef int option_taker(const struct option_row *option, const char *value, struct error *error);

struct option_row {   /* a NULL name ends a table */
    const char *name; /* as in "--output" */
    option_taker *take;
    void *field;
    char letter;        /* or 0 */
    double least, most; /* for option_number */
};

struct option_values { /* the array is the owner's to free */
    const char **items;
    size_t count;
};

/* The first two take no value, and set a bool. Then the fields are: a string, which the last value
 * replaces; option_values; a double; and a rank_set. */
option_taker option_on, option_off, option_text, option_list, option_number, option_ranks;

/* A subcommand takes --rank too, as a prefix. */
#define RANKS_OPTION(set) ((struct option_row){"--ranks", option_ranks, set, .letter = 'r'})

enum option_style {
    OPTIONS_OF_SUBCOMMAND,  /* anywhere among the operands, and any clear prefix will do */
    OPTIONS_BEFORE_COMMAND, /* they end at the first other word, and are spelled in full */
};

/* Reads the words after argv[0] by two tables, either of which may be NULL, and stops at -h or
 * --help. Returns the other words, ending in NULL; or NULL on failure. */
char **options_parse(enum option_style style, const struct option_row *rows,
                     const struct option_row *more_rows, char **argv, bool *wants_help,
                     struct error *error);
