/* `lanltrace aggregate`, which rank 0's tracer starts. With --finish, for tracers that were placed
 * by hand, it also does what `lanltrace` would have done around the job. */
#include <getopt.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "aggregator/aggregator.h"
#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/paths.h"
#include "common/base/whole_file.h"
#include "common/format/clock_sample.h"
#include "common/format/job.h"
#include "common/format/run_directory.h"
#include "launcher/commands/commands.h"
#include "launcher/launch/dirinfo.h"
#include "reports/finish/closing_lines.h"
#include "reports/finish/finish.h"

enum {
    CPUS_MAX = 8192,
};

struct request {
    const char *run_directory;
    const char *cpu_mask;
    const char **directories;
    size_t directory_count;
    int loopback, finish, no_text;
    struct watch_settings watch;
    struct job *job;
};

/* "HANG_TIMEOUT,CRASH_TIMEOUT,MAX_CORES" */
static struct watch_settings parse_watch(char *list)
{
    struct watch_settings watch = {.hang_timeout_s = strtod(list, &list)};
    watch.crash_timeout_s = strtod(list + (*list == ','), &list);
    watch.max_cores = strtoul(list + (*list == ','), NULL, 10);
    return watch;
}

static bool parse(struct request *request, int argc, char **argv)
{
    const struct option options[] = {
        {"loopback", no_argument, &request->loopback, true},
        {"finish", no_argument, &request->finish, true},
        {"no-text", no_argument, &request->no_text, true},
        {"cpu-mask", required_argument, NULL, 'c'},
        {"watch", required_argument, NULL, 'w'},
        {"dir", required_argument, NULL, 'd'},
        {0},
    };
    opterr = 0;
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 'c')
            request->cpu_mask = optarg;
        else if (option == 'w')
            request->watch = parse_watch(optarg);
        else if (option == 'd')
            ARRAY_APPEND(request->directories, request->directory_count, optarg);
        else if (option != 0)
            return false;
    }
    request->run_directory = argv[optind];
    return optind == argc - 1;
}

/* Rank 0 is often bound to one core. The kernel keeps the result within the job's cpuset. */
static void widen_affinity(const struct request *request)
{
    char host[HOST_NAME_SIZE] = "";
    gethostname(host, sizeof host);
    cpu_set_t cpus[CPUS_MAX / CPU_SETSIZE];
    bool confined = request->cpu_mask && strcmp(host, request->job->host) == 0;
    memset(cpus, confined ? 0 : 0xff, sizeof cpus);
    for (char *next = (char *)request->cpu_mask; confined; confined = *next++ == ',') {
        unsigned long first = strtoul(next, &next, 10);
        unsigned long last = *next == '-' ? strtoul(next + 1, &next, 10) : first;
        for (unsigned long cpu = first; cpu <= last && cpu < CPUS_MAX; cpu++)
            CPU_SET_S(cpu, sizeof cpus, cpus);
    }
    sched_setaffinity(0, sizeof cpus, cpus);
}

static void prepare_process(const struct request *request)
{
    widen_affinity(request);
    struct rlimit descriptors;
    getrlimit(RLIMIT_NOFILE, &descriptors);
    descriptors.rlim_cur = descriptors.rlim_max;
    setrlimit(RLIMIT_NOFILE, &descriptors);
    /* A batch system sends some of these to every process of the job. */
    static const int ignored[] = {SIGPIPE, SIGXFSZ, SIGHUP, SIGUSR1, SIGUSR2};
    for (size_t i = 0; i < COUNT_OF(ignored); i++)
        signal(ignored[i], SIG_IGN);
}

static void describe_file_systems(const struct request *request, enum dirinfo_moment moment)
{
    struct error error;
    if (dirinfo_append(request->run_directory, moment, request->job->directory,
                       request->directories, request->directory_count, &error) < 0)
        tell_user("%s", error.text);
}

static void record_end(const struct request *request, int wait_status)
{
    struct error error;
    request->job->ended_wall_ns = clock_ns(CLOCK_REALTIME);
    request->job->wait_status = wait_status;
    if (job_save(request->job, request->run_directory, &error) < 0)
        tell_user("%s", error.text);
}

/* Returns all that this process has printed: its stderr is a file, but a rank has the user's. */
static char *finish_run(void *context, int wait_status)
{
    const struct request *request = context;
    struct error error;
    if (wait_status >= 0)
        record_end(request, wait_status);
    if (aggregator_collect_spools(request->run_directory, &error) < 0)
        tell_user("%s", error.text);
    describe_file_systems(request, DIRINFO_AFTER);

    struct finish_settings settings = {.render_text = !request->no_text};
    struct run_totals totals;
    if (run_finish(request->run_directory, &settings, &totals, &error) == 0) {
        print_closing_lines(request->run_directory, &totals);
        run_totals_release(&totals);
    } else {
        tell_user("%s; complete the run with `lanltrace finish`", error.text);
    }
    size_t size;
    char *log = path_join(request->run_directory, RUN_AGGREGATOR_LOG);
    char *lines = read_whole_file(log, &size);
    free(log);
    return lines;
}

static int aggregate(struct request *request, struct error *error)
{
    if (!(request->job = job_load(request->run_directory, error)))
        return -1;
    prepare_process(request);
    if (request->finish)
        describe_file_systems(request, DIRINFO_BEFORE);
    struct aggregator_settings settings = {request->loopback, request->finish ? finish_run : NULL,
                                           request, request->watch};
    return aggregator_run(request->run_directory, &settings, error);
}

int command_aggregate(int argc, char **argv)
{
    struct request request = {0};
    struct error error;
    int status = EXIT_SUCCESS;
    if (!parse(&request, argc, argv)) {
        tell_user("usage: lanltrace aggregate RUN [--loopback] [--cpu-mask LIST] [--watch LIST] "
                  "[--finish [--no-text] [--dir PATH]...]");
        status = EXIT_USAGE;
    } else if (aggregate(&request, &error) < 0) {
        tell_user("%s", error.text);
        status = EXIT_FAILURE;
    }
    job_destroy(request.job);
    free(request.directories);
    return status;
}
