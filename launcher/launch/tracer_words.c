#include "launcher/launch/tracer_words.h"

#include <libgen.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/base/memory.h"
#include "common/base/paths.h"
#include "common/base/version.h"
#include "filters/call_set.h"
#include "filters/pattern.h"

enum {
    CPU_LIMIT = 8192, /* the kernel's largest NR_CPUS */
};

void tracer_words_add_value(struct words *words, const char *option, const char *value)
{
    /* Attached, so that a value such as ":" or "--mca" means nothing to the launcher. */
    char *escaped = word_escape(value);
    words_take(words, format_string("%s=%s", option, escaped));
    free(escaped);
}

int tracer_words_add_path(struct words *words, struct error *error)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        return error_set_errno(error, "cannot find " TRACER_NAME " through /proc/self/exe");
    char *tracer = path_join(dirname(self), TRACER_NAME);
    free(self);
    words_take(words, tracer);
    if (access(tracer, X_OK) < 0)
        return error_set_errno(error, "lanltrace needs %s beside it; install both again", tracer);
    return 0;
}

/* Ranks cannot be trusted to see the same file, so they get the names that it selects. */
static int add_filter(struct words *words, const struct trace_options *options, struct error *error)
{
    struct call_set set;
    if (call_set_select(&set, options->filter, options->filter_file, error) < 0)
        return -1;
    if (options->filter)
        tracer_words_add_value(words, "--filter", options->filter);
    if (!options->filter_file)
        return 0;

    char *names;
    size_t size;
    FILE *out = open_memstream(&names, &size);
    for (int number = 0; number < SYSCALL_LIMIT; number++)
        if (set.selected[number])
            fprintf(out, "|%s", syscall_row(number)->name);
    fclose(out);
    tracer_words_add_value(words, "--filter", names + 1);
    free(names);
    return 0;
}

static int add_regex(struct words *words, const char *option, const char *regex,
                     struct error *error)
{
    if (!regex)
        return 0;
    struct pattern *pattern = pattern_create(regex, PATTERN_ANYWHERE, error);
    if (!pattern)
        return error_add_context(error, "%s", option);
    pattern_destroy(pattern);
    tracer_words_add_value(words, option, regex);
    return 0;
}

static void add_cpu_mask(struct words *words)
{
    cpu_set_t cpus[CPU_LIMIT / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof cpus, cpus) < 0)
        return;
    char *list;
    size_t size;
    FILE *out = open_memstream(&list, &size);
    for (int first = 0, last; first < CPU_LIMIT; first = last + 1) {
        last = first;
        if (!CPU_ISSET_S(first, sizeof cpus, cpus))
            continue;
        while (CPU_ISSET_S(last + 1, sizeof cpus, cpus))
            last++;
        fprintf(out, ",%d", first);
        if (last > first)
            fprintf(out, "-%d", last);
    }
    fclose(out);
    tracer_words_add_value(words, "--cpu-mask", list + 1);
    free(list);
}

static void add_watch_settings(struct words *words, const struct trace_options *options)
{
    if (options->hang_timeout_s > 0)
        words_take(words, format_string("--hang-timeout=%.9g", options->hang_timeout_s));
    if (options->crash_timeout_s != DEFAULT_CRASH_TIMEOUT_S)
        words_take(words, format_string("--crash-timeout=%.9g", options->crash_timeout_s));
    if (options->max_cores != DEFAULT_MAX_CORES)
        words_take(words, format_string("--max-cores=%ld", options->max_cores));
    if (!options->crash_stacks)
        words_add(words, "--no-crash-stacks");
}

int tracer_words_add_settings(struct words *words, const struct trace_options *options,
                              struct error *error)
{
    if (tracer_words_add_path(words, error) < 0)
        return -1;
    words_add(words, "--escaped");
    if (add_filter(words, options, error) < 0 ||
        add_regex(words, "--path", options->path_filter, error) < 0 ||
        add_regex(words, "--calls", options->logged_functions, error) < 0 ||
        add_regex(words, "--count-calls", options->counted_functions, error) < 0)
        return -1;
    if (options->sockets)
        words_add(words, "--sockets");
    if (!options->count_uncaptured)
        words_add(words, "--uncaptured=off");
    if (!options->fast_path)
        words_add(words, "--engine=ptrace");
    add_watch_settings(words, options);
    add_cpu_mask(words);
    return 0;
}
