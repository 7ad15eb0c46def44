/* lanltrace-tracer: runs one rank's program under a tracer. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/paths.h"
#include "common/base/signals.h"
#include "common/base/version.h"
#include "common/launch/command_variables.h"
#include "common/launch/proc.h"
#include "common/launch/trace_options.h"
#include "tracer/agent.h"
#include "tracer/attach/attach.h"
#include "tracer/follow/tracer.h"
#include "tracer/send/claim.h"
#include "tracer/start.h"

#define DEFAULT_RUN_DIRECTORY "lanltrace-run"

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
    char **given_options; /* as they were before they were read */
    struct placement placement;
    const char *origin; /* of its world */
    bool has_helper;    /* and not the rank itself */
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

/* The aggregator of ranks that have failed ends before the launcher starts them again. */
static bool starts_aggregator(const struct settings *settings)
{
    const struct placement *placement = &settings->placement;
    return placement->rank.number == 0 && (!placement->world || placement->restarts);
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
    options->run.directory = path_join(directory, options->run.directory ? options->run.directory
                                                                         : DEFAULT_RUN_DIRECTORY);
    if (options->run.job_id)
        return 0;
    struct job *job = job_create(options->command, &options->capture);
    const struct placement *placement = &settings->placement;
    char *job_id = memcpy(options->run.claimed_job_id, placement->launch_id, JOB_ID_SIZE);
    int result =
        placement->world
            ? claim_run_again(options->run.directory, starts_aggregator(settings), job_id, error)
            : claim_run(options->run.directory, job, placement->rank, job_id, error);
    job_destroy(job);
    return result < 0 ? EXIT_USAGE : 0;
}

static struct stream_identity identify_stream(const struct settings *settings, pid_t app)
{
    struct stream_identity identity = {.rank = settings->placement.rank.number,
                                       .ranks = settings->placement.rank.count,
                                       .host = settings->host,
                                       .wall_offset = wall_minus_monotonic_ns(),
                                       .world = settings->placement.world,
                                       .origin = settings->origin};
    if (getrandom(&identity.stream, sizeof identity.stream, 0) < 0)
        identity.stream = (uint64_t)identity.rank << 32 | app;
    return identity;
}

static struct sender *create_sender(const struct settings *settings,
                                    const struct stream_identity *identity)
{
    /* Spawned ranks may go to other hosts, but then store their own records. */
    enum aggregation reach = settings->placement.is_on_one_host ? FOR_THIS_HOST : FOR_ANY_HOST;
    if (!starts_aggregator(settings))
        reach = BY_ANOTHER_RANK;
    return sender_create(&settings->options.run, identity,
                         settings->has_helper ? BY_OUR_RANK : reach);
}

/* The whole stream of a rank that runs untraced. */
static void report_foreign_proc(const struct settings *settings, pid_t app)
{
    struct stream_identity identity = identify_stream(settings, app);
    struct sender *sender = create_sender(settings, &identity);
    struct outlet *outlet = outlet_create(sender, &identity);
    outlet_add(outlet, &(struct record){.kind = RECORD_UNSEEN,
                                        .time = monotonic_ns(),
                                        .unseen.cause = UNSEEN_FOREIGN_PROC});
    outlet_end(outlet, monotonic_ns());
    sender_destroy(sender);
    outlet_destroy(outlet);
}

static void trace(struct settings *settings, pid_t app)
{
    memory_keep_reserve();
    struct stream_identity identity = identify_stream(settings, app);
    const struct run_settings *run = &settings->options.run;
    struct tracer tracer = {
        .rank = {.identity = {settings->placement.rank, identity.world, ""},
                 .run_directory = run->directory,
                 .stream = identity.stream,
                 .host = identity.host,
                 .pid = app},
        .recording = {.rank = &tracer.rank, .sender = create_sender(settings, &identity)},
        .live = {&tracer.rank,
                 &tracer.recording,
                 {.limit_ns = (int64_t)(run->watch.crash_timeout_s * SECOND_NS)},
                 {.wants_stacks = run->watch.crash_stacks, .kills_at_start = memory_kills_read()},
                 .watches_progress = run->watch.hang_timeout_s > 0},
        .crash_watch = {run->watch.crash_stacks, &tracer.rank, &tracer.live},
        .successors = {settings->given_options, run->claimed_job_id}};
    struct recording *recording = &tracer.recording;
    struct traced_rank *rank = &tracer.rank;
    snprintf(rank->identity.origin, ORIGIN_SIZE, "%s", identity.origin ? identity.origin : "");
    recording->outlet = outlet_create(recording->sender, &identity);
    recording->journal = journal_create(outlet_add, outlet_add_repeats, recording->outlet);
    rank->observer = observer_create(&settings->policy, settings->path_filter,
                                     settings->options.capture.sockets, recording->journal);
    rank->fast_path = fast_path_create(rank->observer);
    tracer.sampler = settings->options.capture.io_sites ? io_sampler_create(rank) : NULL;
    rank->library = library_create(settings->functions, rank->fast_path, run->directory,
                                   settings->options.capture.call_depth);
    tracer_run(&tracer);
    sender_destroy(recording->sender);
    library_destroy(rank->library);
    io_sampler_destroy(tracer.sampler);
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

static int take_over(struct settings *settings, struct error *error)
{
    struct run_settings *run = &settings->options.run;
    struct handover handover;
    signals_outlast_all();
    if (read_filters(settings, error) < 0)
        return EXIT_USAGE;
    char *directory = getcwd(NULL, 0);
    run->directory = path_join(directory ? directory : "/",
                               run->directory ? run->directory : DEFAULT_RUN_DIRECTORY);
    free(directory);
    if (!handover_accept((int)settings->options.handover, &handover))
        return EXIT_SUCCESS; /* the other tracer tells of it */
    settings->placement =
        (struct placement){.rank = handover.inner.rank, .world = handover.inner.world};
    settings->origin = handover.inner.origin;
    settings->has_helper = handover.is_helper;
    memcpy(run->claimed_job_id, handover.claimed_job_id, JOB_ID_SIZE);
    trace(settings, handover.pid);
    return EXIT_SUCCESS;
}

static void find_placement(struct settings *settings, bool can_use_proc)
{
    const struct trace_options *options = &settings->options;
    struct placement *placement = &settings->placement;
    *placement =
        placement_find(options->alone ? (char *[]){NULL} : environ, can_use_proc ? getppid() : 0);
    if (options->ranks)
        *placement = (struct placement){.rank = {options->rank, options->ranks},
                                        .is_on_one_host = options->ranks == 1};
    if (placement->world)
        settings->origin = placement->is_spawned ? SPAWN_ORIGIN : RESTART_ORIGIN;
}

static int run(struct settings *settings, struct error *error)
{
    struct trace_options *options = &settings->options;
    bool can_trace = proc_is_ours();
    find_placement(settings, can_trace);
    if (options->as_agent && options->command[0]) {
        agent_leave_environment();
        options->executable = agent_find_program(options->command[0]);
        if (!agent_should_trace(&settings->placement) ||
            strcmp(basename(options->command[0]), TRACER_NAME) == 0)
            return start_app(NULL, program_of(options), options->command, error);
    }
    int status = prepare(settings, error);
    if (status != 0)
        return status;
    pid_t app = start_tracer(can_trace, error);
    if (app < 0) {
        error_add_context(error, "cannot trace rank %u on %s", settings->placement.rank.number,
                          settings->host);
        return EXIT_FAILURE;
    }
    if (app > 0) {
        if (can_trace)
            trace(settings, app);
        else
            report_foreign_proc(settings, app);
        return EXIT_SUCCESS;
    }
    give_back_descriptor_limit(options->descriptor_limit);
    command_variables_restore(options->command);
    return start_app(can_trace ? &settings->filter : NULL, program_of(options), options->command,
                     error);
}

/* Reading them changes the words, and a successor gets its own channel. */
static char **copy_options(char **argv)
{
    char **options = NULL;
    size_t count = 0;
    for (char **word = argv + 1; *word; word++)
        if (word > argv + 1 || strncmp(*word, HANDOVER_OPTION, strlen(HANDOVER_OPTION)) != 0)
            ARRAY_APPEND(options, count, copy_string(*word));
    ARRAY_APPEND(options, count, NULL);
    return options;
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], ATTACH_OPTION) == 0)
        return attach_main(argv[2]);
    static struct settings settings;
    struct error error;
    int status = EXIT_SUCCESS;
    settings.given_options = copy_options(argv);
    gethostname(settings.host, sizeof settings.host - 1);
    if (trace_options_parse(&settings.options, argv, &error) < 0)
        status = EXIT_USAGE;
    else if (settings.options.help)
        printf("%s%s", usage, trace_options_help);
    else if (settings.options.version)
        puts("lanltrace-tracer " LANLTRACE_VERSION);
    else
        status = settings.options.handover ? take_over(&settings, &error) : run(&settings, &error);
    if (status != EXIT_SUCCESS)
        tell_user("%s", error.text);
    return status;
}
