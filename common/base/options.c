#include "common/base/options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/base/rank_set.h"

enum {
    ROWS_MAX = 64,
    FIRST_LONG = 256, /* getopt gives a letter, or this plus the index of a row */
};

struct table {
    struct option_row rows[ROWS_MAX];
    struct option names[ROWS_MAX + 1];
    char letters[2 * ROWS_MAX + 3];
    int count;
};

int option_on(const struct option_row *option, const char *value, struct error *error)
{
    (void)value, (void)error;
    *(bool *)option->field = true;
    return 0;
}

int option_off(const struct option_row *option, const char *value, struct error *error)
{
    (void)value, (void)error;
    *(bool *)option->field = false;
    return 0;
}

int option_text(const struct option_row *option, const char *value, struct error *error)
{
    (void)error;
    *(const char **)option->field = value;
    return 0;
}

int option_list(const struct option_row *option, const char *value, struct error *error)
{
    (void)error;
    struct option_values *values = option->field;
    ARRAY_APPEND(values->items, values->count, value);
    return 0;
}

int option_number(const struct option_row *option, const char *value, struct error *error)
{
    char *end;
    double number = *(double *)option->field = strtod(value, &end);
    if (end != value && !*end && number >= option->least && number <= option->most)
        return 0;
    return error_set(error, "%s takes a number from %g to %g, not \"%s\"", option->name,
                     option->least, option->most, value);
}

int option_ranks(const struct option_row *option, const char *value, struct error *error)
{
    return rank_set_parse(option->field, value, error);
}

static void add_rows(struct table *table, const struct option_row *row)
{
    for (; row && row->name && table->count < ROWS_MAX; row++) {
        bool has_value = row->take != option_on && row->take != option_off;
        table->names[table->count] =
            (struct option){row->name + 2, has_value, NULL, FIRST_LONG + table->count};
        table->rows[table->count++] = *row;
        if (row->letter)
            sprintf(strchr(table->letters, '\0'), "%c%s", row->letter, has_value ? ":" : "");
    }
}

static const struct option_row *find_row(const struct table *table, int code)
{
    for (int i = 0; code && i < table->count; i++)
        if (code == FIRST_LONG + i || code == table->rows[i].letter)
            return &table->rows[i];
    return NULL;
}

/* `code` is what getopt has just returned for `word`. */
static int take(const struct table *table, bool is_strict, int code, const char *word,
                const char *help, struct error *error)
{
    bool failed = code == '?' || code == ':';
    int key = !failed ? code : optopt < 0 ? (unsigned char)optopt : optopt;
    const char letter[] = {'-', (char)key, '\0'};
    const struct option_row *found = find_row(table, key);
    if (key > 0 && key < FIRST_LONG)
        word = letter;
    else if (found && is_strict && strcspn(word, "=") != strlen(found->name))
        found = NULL;
    if (!found)
        return is_strict ? error_set(error, "unknown option %s; see %s", word, help)
                         : error_set(error, "%s is not an option; see %s", word, help);
    struct option_row row = *found;
    row.name = word == letter ? letter : row.name;
    if (code == '?')
        return error_set(error, "%s takes no value", row.name);
    if (failed || (is_strict && optarg && !*optarg))
        return error_set(error, "%s needs a value; see %s", row.name, help);
    return row.take(&row, optarg, error);
}

char **options_parse(enum option_style style, const struct option_row *rows,
                     const struct option_row *more_rows, char **argv, bool *wants_help,
                     struct error *error)
{
    bool is_strict = style == OPTIONS_BEFORE_COMMAND;
    struct table table = {.letters = {is_strict ? '+' : ':', is_strict ? ':' : '\0'}};
    add_rows(&table, (struct option_row[]){{"--help", option_on, wants_help, .letter = 'h'}, {0}});
    add_rows(&table, rows);
    add_rows(&table, more_rows);
    char help[64] = "--help";
    if (!is_strict)
        snprintf(help, sizeof help, "lanltrace %s --help", argv[0]);
    int argc = 0, code;
    while (argv[argc])
        argc++;
    *wants_help = false;
    optind = 0;
    while (!*wants_help &&
           (code = getopt_long(argc, argv, table.letters, table.names, NULL)) != -1) {
        bool value_is_apart = optarg == argv[optind - 1];
        const char *word = argv[optind - 1 - value_is_apart];
        if (is_strict && value_is_apart && strcmp(optarg, "--") == 0)
            *optarg = '\0'; /* that ends the options, so it is no value */
        if (take(&table, is_strict, code, word, help, error) < 0)
            return NULL;
    }
    return argv + (optind < argc ? optind : argc);
}
