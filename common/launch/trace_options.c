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
    "  --call-depth N          tell library call sites apart by so many frames (default 1)\n"
    "  --uncaptured count|off  count the calls that are not logged (default), or let them pass\n"
    "  --engine auto|ptrace    use the fast path where it is safe (default), or only ptrace\n"
    "  --hang-timeout SECONDS  write all stacks when no rank has made progress for so long\n"
    "  --hang-action report|kill  whether the job then goes on (default), or is ended\n"
    "  --crash-timeout SECONDS hold a crashed job for its stacks and cores at most so long (60)\n"
    "  --max-cores N           write at most N cores of a crashed job (default 20)\n"
    "  --no-crash-stacks       let a job that crashes end at once, without its stacks\n"
    "  --no-io-sites           take no stacks to find the lines that do the I/O\n"
    "  --no-skew               skip the clock probes before and after the job\n"
    "  --no-text               skip the .trace files; `lanltrace finish` writes them later\n"
    "  -h, --help              print this help\n"
    "  --version               print the version\n";

enum {
    SECONDS_MAX = 2000000, /* in ms, it fits an int */
};

static int take_once(const struct option_row *option, const char *value, struct error *error)
{
    if (*(const char **)option->field)
        return error_set(error, "%s is given twice; it takes one value", option->name);
    return option_text(option, value, error);
}

static int take_count(const struct option_row *option, const char *value, struct error *error)
{
    char *end;
    long count = *(long *)option->field = strtol(value, &end, 10);
    if (*end || count < 0)
        return error_set(error, "%s takes a number, not \"%s\"", option->name, value);
    return 0;
}

static int take_seconds(const struct option_row *option, const char *value, struct error *error)
{
    char *end;
    double seconds = *(double *)option->field = strtod(value, &end);
    if (*end || !(seconds > 0 && seconds <= SECONDS_MAX))
        return error_set(error, "%s takes seconds, above 0 and up to %d, not \"%s\"", option->name,
                         SECONDS_MAX, value);
    return 0;
}

static int choose(const struct option_row *option, const char *value, const char *on,
                  const char *off, struct error *error)
{
    if ((*(bool *)option->field = strcmp(value, on) == 0) || strcmp(value, off) == 0)
        return 0;
    return error_set(error, "%s takes %s or %s, not \"%s\"", option->name, on, off, value);
}

static int take_uncaptured(const struct option_row *option, const char *value, struct error *error)
{
    return choose(option, value, "count", "off", error);
}

static int take_engine(const struct option_row *option, const char *value, struct error *error)
{
    return choose(option, value, "auto", "ptrace", error);
}

static int take_hang_action(const struct option_row *option, const char *value, struct error *error)
{
    return choose(option, value, "kill", "report", error);
}

static int take_call_depth(const struct option_row *option, const char *value, struct error *error)
{
    long depth = take_count(option, value, error) < 0 ? 0 : *(long *)option->field;
    if (depth < 1 || depth > CALL_DEPTH_MAX)
        return error_set(error, "%s takes a number from 1 to %d, not \"%s\"", option->name,
                         CALL_DEPTH_MAX, value);
    return 0;
}

struct tables {
    struct option_row of_variables[21], others[12]; /* each with room for its end */
};

/* Sets the defaults, and gives the rows that change them. */
static struct tables begin(struct trace_options *options)
{
    *options = (struct trace_options){
        .capture = {.count_uncaptured = true, .fast_path = true, .io_sites = true, .call_depth = 1},
        .run = {.render_text = true,
                .watch = {0, DEFAULT_CRASH_TIMEOUT_S, DEFAULT_MAX_CORES, true, false}},
        .probe_clocks = true};
    struct capture_settings *capture = &options->capture;
    struct run_settings *run = &options->run;
    return (struct tables){{{"--output", take_once, &run->directory, .letter = 'o'},
                            {"--filter", take_once, .field = &capture->filter},
                            {"--filter-file", take_once, .field = &capture->filter_file},
                            {"--path", take_once, .field = &capture->path_filter},
                            {"--sockets", option_on, .field = &capture->sockets},
                            {"--dir", option_list, .field = &run->described},
                            {"--calls", take_once, .field = &capture->logged_functions},
                            {"--count-calls", take_once, .field = &capture->counted_functions},
                            {"--uncaptured", take_uncaptured, .field = &capture->count_uncaptured},
                            {"--engine", take_engine, .field = &capture->fast_path},
                            {"--hang-timeout", take_seconds, .field = &run->watch.hang_timeout_s},
                            {"--hang-action", take_hang_action, .field = &run->watch.hang_kills},
                            {"--call-depth", take_call_depth, .field = &capture->call_depth},
                            {"--crash-timeout", take_seconds, .field = &run->watch.crash_timeout_s},
                            {"--max-cores", take_count, .field = &run->watch.max_cores},
                            {"--no-crash-stacks", option_off, .field = &run->watch.crash_stacks},
                            {"--no-io-sites", option_off, .field = &capture->io_sites},
                            {"--no-skew", option_off, .field = &options->probe_clocks},
                            {"--no-text", option_off, .field = &run->render_text},
                            {"--dry-run", option_on, .field = &options->dry_run},
                            {0}},
                           {{"--version", option_on, .field = &options->version},
                            {"--job", take_once, .field = &run->job_id},
                            {"--cpu-mask", take_once, .field = &run->cpu_mask},
                            {"--descriptor-limit", take_count, .field = &options->descriptor_limit},
                            {"--alone", option_on, .field = &options->alone},
                            {"--rank", take_count, .field = &options->rank},
                            {"--ranks", take_count, .field = &options->ranks},
                            {"--executable", take_once, .field = &options->executable},
                            {"--as-agent", option_on, .field = &options->as_agent},
                            {"--handover", take_count, .field = &options->handover},
                            {"--escaped", option_on, .field = &options->escaped},
                            {0}}};
}

int trace_options_parse(struct trace_options *options, char **argv, struct error *error)
{
    struct tables tables = begin(options);
    options->command = options_parse(OPTIONS_BEFORE_COMMAND, tables.of_variables, tables.others,
                                     argv, &options->help, error);
    if (!options->command)
        return -1;
    if (options->capture.filter && options->capture.filter_file)
        return error_set(error, "--filter and --filter-file exclude each other; give one");
    if (options->run.watch.hang_kills && options->run.watch.hang_timeout_s <= 0)
        return error_set(error, "--hang-action kill needs --hang-timeout SECONDS");
    options->after_dashes = options->command > argv && strcmp(options->command[-1], "--") == 0;
    /* The values point into these words. */
    bool is_escaped = false;
    for (char **word = argv; options->escaped && word < options->command; word++)
        if (is_escaped)
            word_unescape(*word);
        else
            is_escaped = strcmp(*word, "--escaped") == 0;
    return 0;
}

static int take_switch(const struct option_row *option, const char *value, struct error *error)
{
    static const char *const answers[] = {"0", "1", "no", "yes", "false", "true", "off", "on"};
    for (size_t i = 0; i < COUNT_OF(answers); i++)
        if (strcasecmp(value, answers[i]) == 0)
            return i % 2 ? option->take(option, NULL, error) : 0;
    return error_set(error, "set it to 1 or 0, not \"%s\"", value);
}

static int take_variable(struct trace_options *options, const struct option_row *option,
                         const char *value, struct error *error)
{
    if (option->take == option_on || option->take == option_off)
        return take_switch(option, value, error);
    if (option->take != option_list)
        return option->take(option, value, error);
    char *rest = options->directory_list = copy_string(value);
    for (const char *directory; (directory = strsep(&rest, ":"));)
        if (*directory)
            option_list(option, directory, error);
    return 0;
}

int trace_options_from_variables(struct trace_options *options, char **command, struct error *error)
{
    struct tables tables = begin(options);
    options->command = command;
    options->numbers_run_directory = true;
    for (const struct option_row *option = tables.of_variables; option->name; option++) {
        char name[64] = "LANLTRACE_", *end = name + strlen(name);
        for (const char *letter = option->name + 2; *letter; letter++)
            *end++ = *letter == '-' ? '_' : toupper(*letter);
        const char *value = getenv(name);
        if (value && *value && take_variable(options, option, value, error) < 0)
            return error_add_context(error, "%s", name);
    }
    if (options->capture.filter && options->capture.filter_file)
        return error_set(
            error, "LANLTRACE_FILTER and LANLTRACE_FILTER_FILE exclude each other; unset one");
    return 0;
}

void trace_options_release(struct trace_options *options)
{
    free(options->directory_list);
    free(options->run.described.items);
}
