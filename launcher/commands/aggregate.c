/* `lanltrace aggregate`, which rank 0's tracer starts. With --finish, for tracers that were placed
 * by hand, it also does what `lanltrace` would have done around the job. */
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
#include "common/base/rank_set.h"
#include "common/base/signals.h"
#include "common/base/whole_file.h"
#include "common/format/clock_sample.h"
#include "common/format/job.h"
#include "common/format/run_directory.h"
#include "launcher/commands/commands.h"
#include "launcher/launch/dirinfo.h"
#include "reports/finish/closing_lines.h"

enum {
    CPUS_MAX = 8192,
};

struct request {
    struct run_settings run;
    bool loopback, finish;
    const char *world;
    struct job *job;
    size_t log_start; /* what lies before is an earlier aggregator's */
};

/* "HANG_TIMEOUT,CRASH_TIMEOUT,MAX_CORES,HANG_KILLS" */
static int take_watch(const struct option_row *option, const char *value, struct error *error)
{
    (void)error;
    struct watch_settings *watch = option->field;
    char *rest;
    watch->hang_timeout_s = strtod(value, &rest);
    watch->crash_timeout_s = strtod(rest + (*rest == ','), &rest);
    watch->max_cores = strtol(rest + (*rest == ','), &rest, 10);
    watch->hang_kills = strcmp(rest, ",1") == 0;
    return 0;
}

static bool parse(struct request *request, char **argv)
{
    const struct option_row options[] = {
        {"--loopback", option_on, .field = &request->loopback},
        {"--finish", option_on, .field = &request->finish},
        {"--no-text", option_off, .field = &request->run.render_text},
        {"--cpu-mask", option_text, .field = &request->run.cpu_mask},
        {"--watch", take_watch, .field = &request->run.watch},
        {"--world", option_text, .field = &request->world},
        {"--dir", option_list, .field = &request->run.described},
        {0},
    };
    bool wants_help;
    char **operands =
        options_parse(OPTIONS_OF_SUBCOMMAND, options, NULL, argv, &wants_help, &(struct error){""});
    return operands && !wants_help && (request->run.directory = operands[0]) && !operands[1];
}

/* Rank 0 is often bound to one core. The kernel keeps the result within the job's cpuset. */
static void widen_affinity(const struct request *request)
{
    char host[HOST_NAME_SIZE] = "";
    gethostname(host, sizeof host);
    cpu_set_t cpus[CPUS_MAX / CPU_SETSIZE];
    struct rank_set allowed = {0};
    bool confined = request->run.cpu_mask && strcmp(host, request->job->host) == 0 &&
                    rank_set_parse(&allowed, request->run.cpu_mask, &(struct error){""}) == 0;
    CPU_ZERO_S(sizeof cpus, cpus);
    for (uint32_t cpu = 0; cpu < CPUS_MAX; cpu++)
        if (!confined || rank_set_has(&allowed, cpu))
            CPU_SET_S(cpu, sizeof cpus, cpus);
    rank_set_release(&allowed);
    sched_setaffinity(0, sizeof cpus, cpus);
}

static void prepare_process(const struct request *request)
{
    widen_affinity(request);
    struct rlimit descriptors;
    getrlimit(RLIMIT_NOFILE, &descriptors);
    descriptors.rlim_cur = descriptors.rlim_max;
    setrlimit(RLIMIT_NOFILE, &descriptors);
    signals_outlast_all();
}

static void record_end(const struct request *request, int wait_status)
{
    struct error error;
    request->job->ended_wall_ns = clock_ns(CLOCK_REALTIME);
    request->job->wait_status = wait_status;
    if (job_save(request->job, request->run.directory, &error) < 0)
        tell_user("%s", error.text);
}

/* Returns all that this process has printed: its stderr is a file, but a rank has the user's. */
static char *finish_run(void *context, int wait_status)
{
    const struct request *request = context;
    struct error error;
    if (wait_status >= 0)
        record_end(request, wait_status);
    if (aggregator_collect_spools(request->run.directory, &error) < 0)
        tell_user("%s", error.text);
    dirinfo_append(request->run.directory, request->job->directory, &request->run.described,
                   DIRINFO_AFTER);

    if (run_finish_aloud(request->run.directory, request->run.render_text, &error) < 0)
        tell_user("%s; complete the run with `lanltrace finish`", error.text);
    size_t size;
    char *log = path_join(request->run.directory, RUN_AGGREGATOR_LOG);
    char *lines = read_whole_file(log, &size);
    free(log);
    if (lines && request->log_start <= size)
        memmove(lines, lines + request->log_start, size - request->log_start + 1);
    return lines;
}

static int aggregate(struct request *request, struct error *error)
{
    if (!(request->job = job_load(request->run.directory, error)))
        return -1;
    prepare_process(request);
    request->log_start = lseek(STDERR_FILENO, 0, SEEK_END);
    if (request->finish)
        dirinfo_append(request->run.directory, request->job->directory, &request->run.described,
                       DIRINFO_BEFORE);
    struct aggregator_settings settings = {request->loopback, request->finish ? finish_run : NULL,
                                           request, request->run.watch,
                                           strtoull(request->world, NULL, 10)};
    return aggregator_run(request->run.directory, &settings, error);
}

int command_aggregate(char **argv)
{
    struct request request = {.run.render_text = true, .world = "0"};
    struct error error;
    int status = EXIT_SUCCESS;
    if (!parse(&request, argv)) {
        tell_user("usage: lanltrace aggregate RUN [--loopback] [--cpu-mask LIST] [--watch LIST] "
                  "[--world KEY] [--finish [--no-text] [--dir PATH]...]");
        status = EXIT_USAGE;
    } else if (aggregate(&request, &error) < 0) {
        status = command_fail(EXIT_FAILURE, &error);
    }
    job_destroy(request.job);
    free(request.run.described.items);
    return status;
}
