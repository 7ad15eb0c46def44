#include "launcher/launch/traced_run.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "aggregator/aggregator.h"
#include "aggregator/live/query_client.h"
#include "common/base/clock.h"
#include "common/base/paths.h"
#include "common/base/progress.h"
#include "common/base/shell_quote.h"
#include "common/base/whole_file.h"
#include "common/format/run_directory.h"
#include "launcher/launch/dirinfo.h"
#include "launcher/launch/supervisor.h"
#include "reports/finish/closing_lines.h"
#include "reports/finish/finish.h"
#include "skew/probe.h"

enum {
    WARNING_MS = 2000,
};

static int create_run(const struct traced_run *run, struct error *error)
{
    const struct traced_launch *launch = &run->launch;
    if (run_directory_create(run->directory, error) < 0)
        return -1;
    for (size_t i = 0; i < launch->file_paths.count; i++) {
        const char *text = launch->file_texts.items[i];
        if (replace_whole_file(launch->file_paths.items[i], text, strlen(text), 0600, error) < 0)
            return -1;
    }
    return job_save(run->job, run->directory, error);
}

static bool measure_clocks(const struct traced_run *run, struct probe *probe,
                           enum probe_moment moment)
{
    struct error error;
    struct words command = launch_command_probe(&run->plan, probe_words(probe));
    struct progress progress = progress_start("measuring clocks");
    progress_show(&progress);
    int result = probe_run(probe, moment, command.items, &error);
    progress_end(&progress);
    words_release(&command);
    if (result < 0)
        tell_user("%s", error.text);
    return result == 0;
}

/* Returns the probe if it is worth running again after the job. */
static struct probe *probe_before(const struct traced_run *run)
{
    if (!run->plan.launcher || !run->probe_clocks ||
        run->plan.dialect->traits & DIALECT_RUNS_PYTHON)
        return NULL;
    struct error error;
    struct progress progress = progress_start("preparing the clock probe");
    progress_show(&progress);
    struct probe *probe =
        probe_create(run->plan.launcher, run->directory, run->plan.first_program, &error);
    progress_end(&progress);
    if (!probe)
        tell_user("%s", error.text);
    else if (measure_clocks(run, probe, PROBE_BEFORE))
        return probe;
    probe_destroy(probe);
    return NULL;
}

/* srun answers the signal by having Slurm kill the ranks and their tracers together. */
static void warn_tracers(const void *run_directory)
{
    struct error ignored;
    struct query_client *client = query_client_open(run_directory, WARNING_MS, &ignored);
    if (!client)
        return;
    struct answers answers = {0};
    query_client_ask(client, &(struct question){.kind = QUESTION_LOCKSTEP},
                     query_client_ranks(client), WARNING_MS, &answers, &ignored);
    answers_release(&answers);
    query_client_close(client);
}

static int supervise_job(const struct traced_run *run, struct error *error)
{
    const char *first = run->job->command[0];
    char *found = strchr(first, '/') ? NULL : path_find_program(first, NULL, "");
    struct supervised_job job = {.command = run->launch.command.items,
                                 .shell_name = found ? found : first,
                                 .keeps_raised_limit = run->plan.launcher != NULL,
                                 .before_ending =
                                     run->plan.dialect == &srun_dialect ? warn_tracers : NULL,
                                 .context = run->directory};
    /* Only while the job runs: the probes must not get it. */
    if (run->launch.agent)
        setenv(run->plan.dialect->agent_variable, run->launch.agent, true);
    int wait_status = supervisor_run(&job, error);
    if (run->launch.agent)
        unsetenv(run->plan.dialect->agent_variable);
    free(found);
    return wait_status;
}

static void collect_records(const struct traced_run *run)
{
    struct error error;
    if (job_save(run->job, run->directory, &error) < 0)
        tell_user("%s", error.text);
    struct progress progress = progress_start("collecting records");
    progress_show(&progress);
    int result = aggregator_settle(run->directory, &error);
    progress_end(&progress);
    if (result < 0)
        tell_user("%s", error.text);
}

static void suggest_finish(const struct traced_run *run, const char *cause)
{
    char *name = shell_quote(run->name);
    tell_user("%s; to complete the run: lanltrace finish %s", cause, name);
    free(name);
}

struct finishing {
    const struct traced_run *run;
    struct progress progress;
    int64_t interruptible_ns;
};

/* The records are safe by now, so a user who will not wait for the text need not. */
static void watch_finishing(void *context, uint64_t done, uint64_t total)
{
    struct finishing *finishing = context;
    progress_update(&finishing->progress, done, total);
    int number = supervisor_take_signal();
    if ((number != SIGINT && number != SIGQUIT) || monotonic_ns() < finishing->interruptible_ns)
        return;
    progress_end(&finishing->progress);
    suggest_finish(finishing->run, "interrupted");
    supervisor_exit_like(finishing->run->job->wait_status);
}

static void finish(const struct traced_run *run)
{
    /* Impatient presses of Ctrl-C that were meant for the job do not count. */
    struct finishing finishing = {run, progress_start("writing the run"),
                                  monotonic_ns() + SECOND_NS};
    struct finish_settings settings = {run->settings->render_text, {watch_finishing, &finishing}};
    struct run_totals totals;
    struct error error;
    supervisor_take_signal();
    int result = run_finish(run->directory, &settings, &totals, &error);
    progress_end(&finishing.progress);
    if (result < 0) {
        suggest_finish(run, error.text);
        return;
    }
    print_closing_lines(run->name, &totals);
    run_totals_release(&totals);
}

int traced_run_perform(struct traced_run *run, struct error *error)
{
    if (create_run(run, error) < 0)
        return -1;
    dirinfo_append(run->directory, run->job->directory, &run->settings->described, DIRINFO_BEFORE);
    struct probe *probe = probe_before(run);

    int wait_status = supervise_job(run, error);
    if (wait_status >= 0) {
        run->job->ended_wall_ns = clock_ns(CLOCK_REALTIME);
        run->job->wait_status = wait_status;
        run->job->signalled_wall_ns = supervisor_signal_time();
        run->job->ending_signal = supervisor_take_signal();
        collect_records(run);
        /* Whoever ended the job wants no further launch, and may kill us soon. */
        if (probe && !run->job->ending_signal && !supervisor_take_signal())
            measure_clocks(run, probe, PROBE_AFTER);
        dirinfo_append(run->directory, run->job->directory, &run->settings->described,
                       DIRINFO_AFTER);
        finish(run);
    }
    probe_destroy(probe);
    return wait_status;
}

void traced_run_release(struct traced_run *run)
{
    traced_launch_release(&run->launch);
    launch_plan_release(&run->plan);
    job_destroy(run->job);
    free(run->directory);
    free(run->name);
}
