#include "common/launch/trace_options.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/base/escape.h"
#include "common/base/memory.h"

const char trace_options_help[] =
    "  -o DIR                  the run directory, new or empty\n"
    "  --filter REGEX          log the system calls whose whole name matches (PCRE2)\n"
    "  --filter-file FILE      the same from a file, such as an edited `lanltrace filter`\n"
    "  --path REGEX            log only calls whose absolute path contains a match\n"
    "  --sockets               also log reads and writes on sockets and event descriptors\n"
    "  --dir PATH              describe this file system too in dirinfo; repeatable\n"
    "  --calls REGEX           also log the library functions whose whole name matches\n"
    "  --count-calls REGEX     count these by call site, without logging each\n"
    "  --uncaptured count|off  count the calls that are not logged (default), or let them pass\n"
    "  --engine auto|ptrace    use the fast path where it is safe (default), or only ptrace\n"
    "  --hang-timeout SECONDS  write all stacks when no rank has finished a logged call for so "
    "long\n"
    "  --crash-timeout SECONDS hold a crashed job for its stacks and cores at most so long (60)\n"
    "  --max-cores N           write at most N cores of a crashed job (default 20)\n"
    "  --no-crash-stacks       let a job that crashes end at once, without its stacks\n"
    "  --no-skew               skip the clock probes before and after the job\n"
    "  --no-text               skip the .trace files; `lanltrace finish` writes them later\n"
    "  -h, --help              print this help\n"
    "  --version               print the version\n";

enum {
    SECONDS_MAX = 2000000, /* in ms, it fits an int */
};

enum option_kind {
    OPTION_ON,
    OPTION_OFF,
    OPTION_ESCAPED,
    /* The rest take a value. */
    OPTION_TEXT,
    OPTION_NUMBER,
    OPTION_SECONDS,
    OPTION_CHOICE,
    OPTION_DIRECTORY,
};

#define FIELD(name) .field = offsetof(struct trace_options, name)

static const struct trace_option {
    const char *name;
    enum option_kind kind;
    size_t field;
    const char *on, *off; /* of a choice */
} known_options[] = {
    {"-o", OPTION_TEXT, FIELD(run_directory)},
    {"--output", OPTION_TEXT, FIELD(run_directory)},
    {"--filter", OPTION_TEXT, FIELD(filter)},
    {"--filter-file", OPTION_TEXT, FIELD(filter_file)},
    {"--path", OPTION_TEXT, FIELD(path_filter)},
    {"--sockets", OPTION_ON, FIELD(sockets)},
    {"--dir", .kind = OPTION_DIRECTORY},
    {"--calls", OPTION_TEXT, FIELD(logged_functions)},
    {"--count-calls", OPTION_TEXT, FIELD(counted_functions)},
    {"--uncaptured", OPTION_CHOICE, FIELD(count_uncaptured), "count", "off"},
    {"--engine", OPTION_CHOICE, FIELD(fast_path), "auto", "ptrace"},
    {"--hang-timeout", OPTION_SECONDS, FIELD(hang_timeout_s)},
    {"--crash-timeout", OPTION_SECONDS, FIELD(crash_timeout_s)},
    {"--max-cores", OPTION_NUMBER, FIELD(max_cores)},
    {"--no-crash-stacks", OPTION_OFF, FIELD(crash_stacks)},
    {"--no-skew", OPTION_OFF, FIELD(probe_clocks)},
    {"--no-text", OPTION_OFF, FIELD(render_text)},
    {"--dry-run", OPTION_ON, FIELD(dry_run)},
    /* Those above can also come from variables. */
    {"-h", OPTION_ON, FIELD(help)},
    {"--help", OPTION_ON, FIELD(help)},
    {"--version", OPTION_ON, FIELD(version)},
    {"--job", OPTION_TEXT, FIELD(job_id)},
    {"--cpu-mask", OPTION_TEXT, FIELD(cpu_mask)},
    {"--descriptor-limit", OPTION_NUMBER, FIELD(descriptor_limit)},
    {"--alone", OPTION_ON, FIELD(alone)},
    {"--rank", OPTION_NUMBER, FIELD(rank)},
    {"--ranks", OPTION_NUMBER, FIELD(ranks)},
    {"--executable", OPTION_TEXT, FIELD(executable)},
    {"--escaped", .kind = OPTION_ESCAPED},
};

/* Sets *value to what is attached, as in --name=VALUE and -oVALUE, or to NULL. */
static const struct trace_option *find_option(char *word, char **value)
{
    bool is_long = word[1] == '-';
    size_t length = is_long ? strcspn(word, "=") : 2;
    for (size_t i = 0; i < COUNT_OF(known_options); i++) {
        const struct trace_option *option = &known_options[i];
        if (strlen(option->name) == length && strncmp(option->name, word, length) == 0) {
            *value = word[length] ? word + length + is_long : NULL;
            return option;
        }
    }
    return NULL;
}

static int store_value(struct trace_options *options, const struct trace_option *option,
                       const char *value, struct error *error)
{
    void *field = (char *)options + option->field;
    char *end;
    switch (option->kind) {
    case OPTION_NUMBER:
        *(long *)field = strtol(value, &end, 10);
        if (*end || *(long *)field < 0)
            return error_set(error, "%s takes a number, not \"%s\"", option->name, value);
        return 0;
    case OPTION_SECONDS:
        *(double *)field = strtod(value, &end);
        if (*end || !(*(double *)field > 0 && *(double *)field <= SECONDS_MAX))
            return error_set(error, "%s takes seconds, above 0 and up to %d, not \"%s\"",
                             option->name, SECONDS_MAX, value);
        return 0;
    case OPTION_CHOICE:
        *(bool *)field = strcmp(value, option->on) == 0;
        if (!*(bool *)field && strcmp(value, option->off) != 0)
            return error_set(error, "%s takes %s or %s, not \"%s\"", option->name, option->on,
                             option->off, value);
        return 0;
    case OPTION_DIRECTORY:
        ARRAY_APPEND(options->described_directories, options->described_directory_count, value);
        return 0;
    default:
        if (*(const char **)field)
            return error_set(error, "%s is given twice; it takes one value", option->name);
        *(const char **)field = value;
        return 0;
    }
}

static int parse_words(struct trace_options *options, char **words, struct error *error)
{
    bool escaped = false;
    while (*words && (*words)[0] == '-' && !options->after_dashes) {
        char *word = *words++, *value;
        if (strcmp(word, "--") == 0) {
            options->after_dashes = true;
            continue;
        }
        const struct trace_option *option = find_option(word, &value);
        if (!option)
            return error_set(error, "unknown option %s; see --help", word);
        if (option->kind >= OPTION_TEXT) {
            if (!value && *words && strcmp(*words, "--") != 0)
                value = *words++;
            if (!value || !*value)
                return error_set(error, "%s needs a value; see --help", option->name);
            if (store_value(options, option, escaped ? word_unescape(value) : value, error) < 0)
                return -1;
        } else if (value) {
            return error_set(error, "%s takes no value", option->name);
        } else if (option->kind == OPTION_ESCAPED) {
            escaped = true;
        } else {
            *(bool *)((char *)options + option->field) = option->kind == OPTION_ON;
        }
    }
    options->command = words;
    if (options->filter && options->filter_file)
        return error_set(error, "--filter and --filter-file exclude each other; give one");
    return 0;
}

int trace_options_parse(struct trace_options *options, int argc, char **argv, struct error *error)
{
    *options = (struct trace_options){.crash_timeout_s = DEFAULT_CRASH_TIMEOUT_S,
                                      .max_cores = DEFAULT_MAX_CORES,
                                      .crash_stacks = true,
                                      .count_uncaptured = true,
                                      .fast_path = true,
                                      .probe_clocks = true,
                                      .render_text = true};
    if (parse_words(options, argv + (argc > 0), error) < 0) {
        trace_options_release(options);
        return -1;
    }
    return 0;
}

static int store_switch(struct trace_options *options, const struct trace_option *option,
                        const char *value, struct error *error)
{
    static const char *const answers[] = {"0", "1", "no", "yes", "false", "true", "off", "on"};
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        if (strcasecmp(value, answers[i]) == 0) {
            *(bool *)((char *)options + option->field) = i % 2 == (option->kind == OPTION_ON);
            return 0;
        }
    }
    return error_set(error, "set it to 1 or 0, not \"%s\"", value);
}

static int store_variable(struct trace_options *options, const struct trace_option *option,
                          const char *value, struct error *error)
{
    if (option->kind < OPTION_TEXT)
        return store_switch(options, option, value, error);
    if (option->kind != OPTION_DIRECTORY)
        return store_value(options, option, value, error);
    char *rest = options->directory_list = copy_string(value);
    for (const char *directory; (directory = strsep(&rest, ":"));)
        if (*directory)
            store_value(options, option, directory, error);
    return 0;
}

static int read_variables(struct trace_options *options, struct error *error)
{
    for (const struct trace_option *option = known_options; strcmp(option->name, "-h") != 0;
         option++) {
        char name[64] = "LANLTRACE_", *end = name + strlen(name);
        for (const char *letter = option->name + 2; *letter; letter++)
            *end++ = *letter == '-' ? '_' : toupper(*letter);
        const char *value = getenv(name);
        if (value && *value && store_variable(options, option, value, error) < 0)
            return error_add_context(error, "%s", name);
    }
    if (options->filter && options->filter_file)
        return error_set(
            error, "LANLTRACE_FILTER and LANLTRACE_FILTER_FILE exclude each other; unset one");
    return 0;
}

int trace_options_from_variables(struct trace_options *options, char **command, struct error *error)
{
    trace_options_parse(options, 0, (char *[]){NULL}, error);
    options->command = command;
    options->numbers_run_directory = true;
    if (read_variables(options, error) < 0) {
        trace_options_release(options);
        return -1;
    }
    return 0;
}

void trace_options_release(struct trace_options *options)
{
    free(options->directory_list);
    options->directory_list = NULL;
    free(options->described_directories);
    options->described_directories = NULL;
    options->described_directory_count = 0;
}
