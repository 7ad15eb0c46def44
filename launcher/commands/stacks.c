/* lanltrace stacks RUN|LAUNCHER_PID [-o DIR] */
#include <time.h>

#include "common/base/clock.h"
#include "launcher/commands/commands.h"
#include "launcher/commands/job_query.h"
#include "launcher/commands/stack_files.h"
#include "reports/stacks/render.h"

enum {
    SAMPLES_MAX = 100000,
    INTERVAL_MAX_S = 3600,
};

static const char help[] =
    "usage: lanltrace stacks RUN|LAUNCHER_PID [OPTIONS]\n"
    "Shows where every rank of a running job is, as one tree. The job carries on.\n"
    "For a run that did not end cleanly, shows where they last were.\n"
    "Example: lanltrace stacks $(pgrep -n mpirun) --ranks 0-3 --variables\n\n"
    "  -o, --output DIR        where the DOT file and the page go (default STAT_results/EXE.NNNN)\n"
    "  --samples N             merge several samples (default 1)\n"
    "  --interval SECONDS      the time between them (default 0.1)\n"
    "  --threads               every thread, not only each rank's main one\n"
    "  --detail line|function  whether calls from different lines are told apart (default line)\n"
    "  --all-frames            also those above main, inside MPI, and without a name\n"
    "  --variables             parameters and locals, for code built with -g\n"
    "  --global NAME           a global or Fortran module variable; may be given several times\n"
    "  --full-names            long C++ names as they are\n" JOB_FORMAT_HELP
    "  --full-report           processes, threads, variables and queues; files only with -o\n";

struct settings {
    const char *directory;
    double samples, interval_s;
    bool threads, variables, lines, all_frames, full_report, full_names, as_json;
    struct option_values globals;
};

static int take_detail(const struct option_row *option, const char *value, struct error *error)
{
    if ((*(bool *)option->field = strcmp(value, "line") == 0) || strcmp(value, "function") == 0)
        return 0;
    return error_set(error, "--detail is line or function, not \"%s\"", value);
}

static int take_whole_number(const struct option_row *option, const char *value,
                             struct error *error)
{
    if (strchr(value, '.'))
        return error_set(error, "%s takes a whole number, not \"%s\"", option->name, value);
    return option_number(option, value, error);
}

static unsigned parts_of(const struct settings *settings)
{
    unsigned globals = settings->globals.count ? SNAPSHOT_VARIABLES | SNAPSHOT_GLOBALS : 0;
    if (settings->full_report)
        return SNAPSHOT_STACK | SNAPSHOT_ALL_THREADS | SNAPSHOT_VARIABLES | SNAPSHOT_QUEUES |
               globals;
    return SNAPSHOT_STACK | (settings->threads ? SNAPSHOT_ALL_THREADS : 0) |
           (settings->variables ? SNAPSHOT_VARIABLES : 0) | globals;
}

/* Or each sample would wait for them again. */
static void give_up_on_silent_ranks(struct job_query *query, const struct survey *survey)
{
    struct rank_set silent = survey_silent_ranks(survey);
    rank_set_release(&query->ranks);
    query->ranks = rank_set_without(&survey->asked, &silent);
    rank_set_release(&silent);
}

/* Leaves the last sample in `survey`. A job that ends meanwhile keeps the samples that it gave. */
static int take_samples(const struct settings *settings, struct job_query *query,
                        struct symbolizer *symbolizer, struct stack_tree *tree,
                        struct survey *survey, struct error *error)
{
    int64_t interval = (int64_t)(settings->interval_s * SECOND_NS);
    for (int sample = 0; sample < (int)settings->samples; sample++) {
        if (sample)
            nanosleep(&(struct timespec){interval / SECOND_NS, interval % SECOND_NS}, NULL);
        struct survey next = {0};
        if (job_query_ask(query, parts_of(settings), 0, &next, error) < 0) {
            survey_release(&next);
            if (sample)
                tell_user("stopped after %d samples: %s", sample, error->text);
            return sample ? 0 : -1;
        }
        survey_release(survey);
        *survey = next;
        stack_tree_add(tree, symbolizer, survey);
        give_up_on_silent_ranks(query, survey);
    }
    return 0;
}

static int show_stacks(void *untyped, struct job_query *query, struct error *error)
{
    const struct settings *settings = untyped;
    struct symbolizer *symbolizer = symbolizer_create(query->source->run_directory);
    struct stack_tree *tree = stack_tree_create(
        (settings->lines ? TREE_LINES : 0) | (settings->all_frames ? TREE_ALL_FRAMES : 0) |
        (settings->full_names ? TREE_FULL_NAMES : 0) |
        (settings->variables || settings->full_report ? 0 : TREE_NO_VARIABLES));
    tree->globals = settings->globals.items;
    tree->global_count = settings->globals.count;
    struct survey survey = {0};
    int result = take_samples(settings, query, symbolizer, tree, &survey, error);
    struct buffer text = {0};
    if (result == 0 && settings->as_json) {
        put_tree_json(&text, tree);
    } else if (result == 0 && settings->full_report) {
        put_full_report(&text, symbolizer, &survey, tree);
    } else if (result == 0) {
        put_tree_text(&text, tree);
        put_missing_files(&text, symbolizer);
    }
    /* The files first: a reader such as `head` may end us. */
    if (result == 0 && !tree->program)
        result = error_set(error, "no rank gave a stack");
    else if (result == 0 && (settings->directory || !(settings->full_report || settings->as_json)))
        result = stack_files_write(tree, settings->directory, error);
    print_buffer(&text);
    survey_release(&survey);
    stack_tree_destroy(tree);
    symbolizer_destroy(symbolizer);
    return result;
}

int command_stacks(char **argv)
{
    struct settings settings = {.samples = 1, .interval_s = 0.1, .lines = true};
    const struct option_row options[] = {
        {"--output", option_text, &settings.directory, .letter = 'o'},
        {"--samples", take_whole_number, &settings.samples, .least = 1, .most = SAMPLES_MAX},
        {"--interval", option_number, &settings.interval_s, .most = INTERVAL_MAX_S},
        {"--threads", option_on, .field = &settings.threads},
        {"--detail", take_detail, .field = &settings.lines},
        {"--all-frames", option_on, .field = &settings.all_frames},
        {"--variables", option_on, .field = &settings.variables},
        {"--full-report", option_on, .field = &settings.full_report},
        {"--global", option_list, .field = &settings.globals},
        {"--full-names", option_on, .field = &settings.full_names},
        {"--format", take_job_format, .field = &settings.as_json},
        {0}};
    return job_command_main(&(struct job_command){help, options, show_stacks, true}, &settings,
                            argv);
}
