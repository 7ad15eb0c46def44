#include "launcher/launch/tracer_words.h"

#include <libgen.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/base/memory.h"
#include "common/base/paths.h"
#include "common/base/rank_set.h"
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
static int add_filter(struct words *words, const struct capture_settings *capture,
                      struct error *error)
{
    struct call_set set;
    if (call_set_select(&set, capture->filter, capture->filter_file, error) < 0)
        return -1;
    if (capture->filter)
        tracer_words_add_value(words, "--filter", capture->filter);
    if (!capture->filter_file)
        return 0;

    struct buffer names = {0};
    for (int number = 0; number < SYSCALL_LIMIT; number++)
        if (set.selected[number])
            put_format(&names, "|%s", syscall_row(number)->name);
    tracer_words_add_value(words, "--filter", names.data + 1);
    buffer_release(&names);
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
    struct rank_set allowed = {0};
    for (int cpu = 0; cpu < CPU_LIMIT; cpu++)
        if (CPU_ISSET_S(cpu, sizeof cpus, cpus))
            rank_set_add(&allowed, cpu);
    struct buffer list = {0};
    put_ranks(&list, &allowed, SIZE_MAX);
    list.data[list.size - 1] = '\0'; /* without its brackets */
    tracer_words_add_value(words, "--cpu-mask", list.data + 1);
    buffer_release(&list);
    rank_set_release(&allowed);
}

static void add_watch_settings(struct words *words, const struct watch_settings *watch)
{
    if (watch->hang_timeout_s > 0)
        words_take(words, format_string("--hang-timeout=%.9g", watch->hang_timeout_s));
    if (watch->crash_timeout_s != DEFAULT_CRASH_TIMEOUT_S)
        words_take(words, format_string("--crash-timeout=%.9g", watch->crash_timeout_s));
    if (watch->max_cores != DEFAULT_MAX_CORES)
        words_take(words, format_string("--max-cores=%ld", watch->max_cores));
    if (watch->hang_kills)
        words_add(words, "--hang-action=kill");
    if (!watch->crash_stacks)
        words_add(words, "--no-crash-stacks");
}

int tracer_words_add_settings(struct words *words, const struct capture_settings *capture,
                              const struct watch_settings *watch, struct error *error)
{
    if (tracer_words_add_path(words, error) < 0)
        return -1;
    words_add(words, "--escaped");
    if (add_filter(words, capture, error) < 0 ||
        add_regex(words, "--path", capture->path_filter, error) < 0 ||
        add_regex(words, "--calls", capture->logged_functions, error) < 0 ||
        add_regex(words, "--count-calls", capture->counted_functions, error) < 0)
        return -1;
    if (capture->call_depth > 1)
        words_take(words, format_string("--call-depth=%ld", capture->call_depth));
    if (capture->sockets)
        words_add(words, "--sockets");
    if (!capture->io_sites)
        words_add(words, "--no-io-sites");
    if (!capture->count_uncaptured)
        words_add(words, "--uncaptured=off");
    if (!capture->fast_path)
        words_add(words, "--engine=ptrace");
    add_watch_settings(words, watch);
    add_cpu_mask(words);
    return 0;
}
