/* lanltrace-tracer: runs one rank's program under a tracer. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/paths.h"
#include "common/base/version.h"
#include "common/launch/command_variables.h"
#include "common/launch/trace_options.h"
#include "tracer/attach/attach.h"
#include "tracer/follow/tracer.h"
#include "tracer/send/claim.h"
#include "tracer/start.h"

enum {
    EXIT_USAGE = 2,
    EXIT_NOT_FOUND = 127,
};

static const char usage[] =
    "usage: LAUNCHER ... lanltrace-tracer [OPTIONS] -- PROGRAM ARGS...\n"
    "\n"
    "Traces one rank. lanltrace puts this before your program for you; place it by hand where\n"
    "lanltrace cannot read the launcher's command line. The run directory (default lanltrace-run)\n"
    "must be one that all hosts see.\n"
    "\n"
    "Example: mpirun -n 4 lanltrace-tracer -o run -- ./app input.dat\n"
    "\n";

struct settings {
    struct trace_options options;
    struct rank rank;
    struct stop_policy policy;
    struct pattern *path_filter;
    struct function_selection *functions;
    struct sock_fprog filter;
    char host[HOST_NAME_MAX + 1];
};

static int read_filters(struct settings *settings, struct error *error)
{
    const struct capture_settings *options = &settings->options.capture;
    struct stop_policy *policy = &settings->policy;
    policy->count_uncaptured = options->count_uncaptured;
    policy->fast_path = options->fast_path;
    recorder_call_range(&policy->recorder_calls_start, &policy->recorder_calls_end);
    if (call_set_select(&policy->logged, options->filter, options->filter_file, error) < 0)
        return -1;
    if (options->path_filter &&
        !(settings->path_filter = pattern_create(options->path_filter, PATTERN_ANYWHERE, error)))
        return error_add_context(error, "--path");
    if (functions_create(options, &settings->functions, error) < 0)
        return -1;
    return stop_policy_compile(policy, &settings->filter, error);
}

static const char *program_of(const struct trace_options *options)
{
    return options->executable ? options->executable : options->command[0];
}

/* Returns 0, or the exit status. Nothing is made unless the job can start. */
static int prepare(struct settings *settings, struct error *error)
{
    struct trace_options *options = &settings->options;
    if (!options->command[0] || options->dry_run) {
        error_set(error, "%s; see lanltrace-tracer --help",
                  options->dry_run ? "only lanltrace takes --dry-run" : "no program to trace");
        return EXIT_USAGE;
    }
    if (read_filters(settings, error) < 0)
        return EXIT_USAGE;
    char directory[PATH_MAX] = "/";
    if (!getcwd(directory, sizeof directory) && !options->run.job_id) {
        error_set_errno(error, "cannot find the working directory");
        return EXIT_FAILURE;
    }
    char *found =
        options->run.job_id ? NULL : path_find_program(program_of(options), NULL, directory);
    if (!options->run.job_id && !found) {
        error_set_errno(error, "cannot run %s", options->command[0]);
        return EXIT_NOT_FOUND;
    }
    free(found);
    options->run.directory =
        path_join(directory, options->run.directory ? options->run.directory : "lanltrace-run");
    if (options->run.job_id)
        return 0;
    struct job *job = job_create(options->command, &options->capture);
    int result =
        claim_run(options->run.directory, job, settings->rank, options->run.claimed_job_id, error);
    job_destroy(job);
    return result < 0 ? EXIT_USAGE : 0;
}

static void trace(struct settings *settings, pid_t app)
{
    struct stream_identity identity = {.rank = settings->rank.number,
                                       .ranks = settings->rank.count,
                                       .host = settings->host,
                                       .wall_offset = wall_minus_monotonic_ns()};
    if (getrandom(&identity.stream, sizeof identity.stream, 0) < 0)
        identity.stream = (uint64_t)identity.rank << 32 | app;
    const struct run_settings *run = &settings->options.run;
    struct tracer tracer = {
        .rank = {.number = identity.rank, .host = identity.host, .pid = app},
        .recording = {.rank = &tracer.rank, .sender = sender_create(run, &identity)},
        .live = {&tracer.rank,
                 &tracer.recording,
                 run->directory,
                 {.limit_ns = (int64_t)(run->watch.crash_timeout_s * SECOND_NS)}},
        .crash_watch = {run->watch.crash_stacks, &tracer.rank, &tracer.live}};
    struct recording *recording = &tracer.recording;
    struct traced_rank *rank = &tracer.rank;
    recording->outlet = outlet_create(recording->sender, &identity);
    recording->journal = journal_create(outlet_add, outlet_add_repeats, recording->outlet);
    rank->observer = observer_create(&settings->policy, settings->path_filter,
                                     settings->options.capture.sockets, recording->journal);
    rank->fast_path = fast_path_create(rank->observer);
    rank->library = library_create(settings->functions, rank->fast_path, run->directory);
    tracer_run(&tracer);
    sender_destroy(recording->sender);
    library_destroy(rank->library);
    fast_path_destroy(rank->fast_path);
    observer_destroy(rank->observer);
    journal_destroy(recording->journal);
    outlet_destroy(recording->outlet);
}

static void give_back_descriptor_limit(long soft_limit)
{
    struct rlimit limit;
    if (soft_limit > 0 && getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){soft_limit, limit.rlim_max});
}

static int run(struct settings *settings, struct error *error)
{
    const struct trace_options *options = &settings->options;
    settings->rank = options->alone ? (struct rank){0, 1} : rank_from_environment(environ);
    if (options->ranks)
        settings->rank = (struct rank){options->rank, options->ranks};
    gethostname(settings->host, sizeof settings->host - 1);
    int status = prepare(settings, error);
    if (status != 0)
        return status;
    pid_t app = start_tracer(error);
    if (app < 0) {
        error_add_context(error, "cannot trace rank %u on %s", settings->rank.number,
                          settings->host);
        return EXIT_FAILURE;
    }
    if (app > 0) {
        trace(settings, app);
        return EXIT_SUCCESS;
    }
    give_back_descriptor_limit(options->descriptor_limit);
    command_variables_restore(options->command);
    return start_app(&settings->filter, program_of(options), options->command, error);
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], ATTACH_OPTION) == 0)
        return attach_main(argv[2]);
    static struct settings settings;
    struct error error;
    int status = EXIT_SUCCESS;
    if (trace_options_parse(&settings.options, argv, &error) < 0)
        status = EXIT_USAGE;
    else if (settings.options.help)
        printf("%s%s", usage, trace_options_help);
    else if (settings.options.version)
        puts("lanltrace-tracer " LANLTRACE_VERSION);
    else
        status = run(&settings, &error);
    if (status != EXIT_SUCCESS)
        tell_user("%s", error.text);
    return status;
}
