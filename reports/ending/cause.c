#include "reports/ending/cause.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/rank_id.h"
#include "filters/flags.h"
#include "reports/crash/crash.h"
#include "reports/text/trace_line.h"

/* A script that goes on for this long after a launch has failed does not end because of that. */
#define RECOVERY_NS (10 * SECOND_NS)

static bool is_cause(const struct last_look *look)
{
    return look->record.last_look.reason < LOOK_BYSTANDER;
}

static bool is_memory_kill(const struct last_look *look)
{
    return look->record.last_look.flags & (LOOK_HOST_COUNT_ROSE | LOOK_GROUP_COUNT_ROSE);
}

/* When the trouble began that the job did not get over: no earlier than its last failing launch. */
static int64_t start_of_the_end(const struct run *run, const struct last_look_list *looks)
{
    int64_t start = INT64_MIN, last_inner = INT64_MIN, first_outer = INT64_MAX;
    for (const struct last_look *look = looks->items; look && look < looks->items + looks->count;
         look++) {
        uint32_t world = world_of(look->stream->rank);
        if (is_cause(look) && world) {
            start = run_world(run, world)->start > start ? run_world(run, world)->start : start;
            last_inner = look->time > last_inner ? look->time : last_inner;
        } else if (is_cause(look) && look->time < first_outer) {
            first_outer = look->time;
        }
    }
    return first_outer != INT64_MAX && first_outer - RECOVERY_NS > last_inner ? first_outer : start;
}

/* A launcher that reports success may have restarted the ranks, or a script has ignored them. */
static bool counts_despite_success(const struct run *run, const struct last_look *look)
{
    return run_job(run)->ending_signal || look->record.last_look.reason == LOOK_HANG ||
           (look->record.last_look.flags & LOOK_MPI_IS_RUNNING &&
            look->record.last_look.reason != LOOK_SIGNAL);
}

struct last_look *cause_find(const struct run *run, struct last_look_list *looks)
{
    const struct job *job = run_job(run);
    int64_t start = start_of_the_end(run, looks);
    size_t kept = 0;
    struct last_look *first = NULL;
    for (size_t i = 0; i < looks->count; i++) {
        struct last_look look = looks->items[i];
        if (look.time < start && (is_cause(&look) || world_of(look.stream->rank))) {
            snapshot_destroy(look.snapshot);
            continue;
        }
        looks->items[kept++] = look;
        if (is_cause(&look) && (!first || look.time < first->time))
            first = &looks->items[kept - 1];
    }
    looks->count = kept;
    bool has_succeeded = job->ended_wall_ns && !job->wait_status;
    return first && (!has_succeeded || counts_despite_success(run, first)) ? first : NULL;
}

/* Such as the abort of a rank that has lost its launcher, or the exit after a checkpoint. */
static bool follows_ending_signal(const struct run *run, const struct last_look *look)
{
    int64_t signalled = run_job(run)->signalled_wall_ns;
    return signalled > 0 && look->time >= (int64_t)((uint64_t)signalled - run_start_wall_ns(run));
}

bool cause_is_one_rank(const struct run *run, const struct last_look *first)
{
    int64_t reason = first->record.last_look.reason, signal = first->record.last_look.code;
    if (follows_ending_signal(run, first))
        return false;
    if (reason != LOOK_SIGNAL)
        return reason != LOOK_HANG;
    if (is_memory_kill(first) || first->record.last_look.flags & LOOK_SENT_BY_ITSELF)
        return true;
    return !run_job(run)->ending_signal && (signal == SIGKILL || !first->record.last_look.detail) &&
           signal != SIGTERM && signal != SIGINT && signal != SIGHUP;
}

static void put_deed(struct buffer *out, const struct last_look *look,
                     struct symbolizer *symbolizer)
{
    const struct record *record = &look->record;
    if (record->last_look.reason == LOOK_EXIT) {
        put_format(out, "exited with %" PRId64 "%s", record->last_look.code,
                   record->last_look.flags & LOOK_MPI_IS_RUNNING ? " before MPI_Finalize" : "");
    } else if (record->last_look.reason == LOOK_SIGNAL) {
        put_string(out, "was killed by ");
        put_signal(out, record->last_look.code);
        put_string(out, is_memory_kill(look) ? ", probably for want of memory" : "");
    } else {
        struct casualty casualty = {
            .failure = {(uint64_t)record->last_look.failure_kind % FAILURE_KINDS,
                        (int)((uint64_t)record->last_look.code % NSIG), record->last_look.detail},
            .snapshot = look->snapshot ? look->snapshot : &(struct snapshot){0}};
        char *cause = casualty_cause(&casualty, symbolizer, false);
        put_string(out, cause);
        free(cause);
    }
}

char *cause_phrase(const struct run *run, const struct last_look *first,
                   struct symbolizer *symbolizer)
{
    const struct job *job = run_job(run);
    struct buffer out = {0};
    /* Format 1 has no last looks, so that their absence says nothing. */
    if (job->format < 2 || (!first && !(job->ended_wall_ns && job->wait_status)))
        return NULL;
    if (first && first->record.last_look.reason == LOOK_HANG) {
        put_format(&out, "--hang-action kill, after %g s without progress",
                   (double)first->record.last_look.detail / 1000);
    } else if (first && cause_is_one_rank(run, first)) {
        put_format(&out, "rank %s, which ", rank_name(first->stream->rank).text);
        put_deed(&out, first, symbolizer);
    } else if (first || job->ending_signal) {
        put_signal(&out, job->ending_signal ? job->ending_signal : first->record.last_look.code);
        put_string(&out, " from outside");
    } else {
        put_string(&out, "unknown: no rank was seen to fail, and the command ");
        put_string(&out, WIFSIGNALED(job->wait_status) ? "was " : "");
        put_wait_status(&out, job->wait_status);
    }
    return buffer_take_string(&out);
}
