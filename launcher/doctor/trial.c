/* Traces a small program for real, and looks at which way its calls went. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/paths.h"
#include "launcher/doctor/checks.h"
#include "reports/finish/process_summary.h"
#include "reports/reader/events.h"
#include "skew/quiet_command.h"

enum {
    TIME_LIMIT_S = 60,
};

static int trace_trial(const char *scratch, struct process_summary *summary, struct error *error)
{
    char *directory = path_join(scratch, "run"), *log = path_join(scratch, "trial.log");
    char *self = realpath("/proc/self/exe", NULL);
    char *command[] = {self, "--no-text",    "-o",           directory,    "--",
                       "dd", "if=/dev/zero", "of=/dev/null", "count=1000", NULL};
    struct quiet_command trial = {.command = command, .log = log, .time_limit_s = TIME_LIMIT_S};
    struct run *run = NULL;
    if (!self)
        error_set_errno(error, "cannot read /proc/self/exe");
    else if (quiet_command_run(&trial, error) == QUIET_COMMAND_DONE)
        run = run_open(directory, error);
    int result = run ? 0 : -1;
    if (run)
        FOR_EACH_EVENT (event, run, .kinds = KIND(RECORD_ROUTES) | KIND(RECORD_NOTE))
            process_summary_add(summary, event->record, &event->stream->sites);
    run_close(run);
    free(self);
    free(log);
    free(directory);
    return result;
}

static enum verdict judge(struct examination *examination, const struct process_summary *summary)
{
    if (summary->fast > summary->stopped)
        return CONCLUDE(examination, VERDICT_OK, "took %" PRIu64 " of a trial's %" PRIu64 " calls",
                        summary->fast, summary->fast + summary->stopped);
    return CONCLUDE(examination, VERDICT_WARNING,
                    "not used, so every call stops for ptrace: %s\n"
                    "allow memfd_create and writes to /proc/PID/mem (kernel option "
                    "proc_mem.force_override=ptrace), or trace with --uncaptured off",
                    summary->why_no_fast_path ? summary->why_no_fast_path
                                              : "libc's code could not be rewritten");
}

enum verdict examine_fast_path(struct examination *examination)
{
    if (!examination->scratch)
        return CONCLUDE(examination, VERDICT_PROBLEM,
                        "there is nowhere to put a trial run\nset TMPDIR to a directory of yours");
    struct process_summary summary = {0};
    enum verdict verdict = VERDICT_PROBLEM;
    if (trace_trial(examination->scratch, &summary, &examination->finding) == 0)
        verdict = judge(examination, &summary);
    else
        error_add_context(&examination->finding, "the trial trace failed");
    process_summary_release(&summary);
    return verdict;
}
