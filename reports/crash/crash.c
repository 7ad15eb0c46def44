#include "reports/crash/crash.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <strings.h>

#include "common/base/memory.h"
#include "filters/flags.h"
#include "reports/symbols/call_path.h"

bool crash_add_casualty(struct crash *crash, uint32_t rank, const struct message *message)
{
    const int64_t *values = message->values;
    if ((uint64_t)values[0] >= FAILURE_KINDS || (uint64_t)values[1] >= NSIG ||
        rank_set_has(&crash->failed, rank))
        return false;
    struct casualty casualty = {
        rank, {values[0], (int)values[1], values[2]}, values[3], snapshot_decode(message->payload)};
    if (!casualty.snapshot)
        return false;
    casualty.snapshot->rank = rank;
    rank_set_add(&crash->failed, rank);
    ARRAY_APPEND(crash->casualties, crash->casualty_count, casualty);
    /* Between hosts, the order of arrival is all that there is to go by. */
    struct casualty *first = crash->casualties;
    if (casualty.time < first->time &&
        strcmp(casualty.snapshot->host, first->snapshot->host) == 0) {
        crash->casualties[crash->casualty_count - 1] = *first;
        *first = casualty;
    }
    return true;
}

static bool passes_through(struct call_path path, const char *part_of_name)
{
    for (size_t i = 0; i < path.count; i++)
        if (strstr(path.steps[i].function, part_of_name))
            return true;
    return false;
}

/* A copy of PMIx inside Open MPI has a prefix on its names. */
static bool is_aborting(struct symbolizer *symbolizer, const struct snapshot *snapshot,
                        const struct thread_stack *thread)
{
    struct call_path path = call_path_of(symbolizer, snapshot, thread);
    bool found = passes_through(path, "PMIx_Abort") || passes_through(path, OPEN_MPI_ABORT);
    call_path_release(&path);
    return found;
}

void snapshot_keep_failed_thread(struct snapshot *snapshot, struct symbolizer *symbolizer)
{
    for (; snapshot->thread_count > 1; snapshot->thread_count--) {
        struct thread_stack *last = &snapshot->threads[snapshot->thread_count - 1];
        if (is_aborting(symbolizer, snapshot, last)) {
            thread_stack_release(snapshot->threads);
            snapshot->threads[0] = *last;
        } else {
            thread_stack_release(last);
        }
    }
}

void crash_join_survey(struct crash *crash, struct symbolizer *symbolizer)
{
    for (size_t i = 0; i < crash->casualty_count; i++) {
        snapshot_keep_failed_thread(crash->casualties[i].snapshot, symbolizer);
        survey_add(&crash->survey, crash->casualties[i].snapshot);
    }
    crash->is_joined = true;
}

void crash_release(struct crash *crash)
{
    for (size_t i = 0; !crash->is_joined && i < crash->casualty_count; i++)
        snapshot_destroy(crash->casualties[i].snapshot);
    free(crash->casualties);
    free(crash->job_name);
    rank_set_release(&crash->failed);
    survey_release(&crash->survey);
}

/* The name from "MPI_" on, or NULL. */
static const char *mpi_name(const struct call_step *step)
{
    const char *name = step->function + (step->function[0] == 'P' || step->function[0] == 'p');
    return strncasecmp(name, "MPI_", strlen("MPI_")) == 0 ? name : NULL;
}

static void put_mpi_cause(struct buffer *out, const struct snapshot *snapshot,
                          struct symbolizer *symbolizer)
{
    struct call_path path = {0};
    if (snapshot->thread_count)
        path = call_path_of(symbolizer, snapshot, snapshot->threads);
    /* What the program called is where the tree ends too. */
    struct call_path shown = call_path_essentials(path);
    const char *call = shown.count ? mpi_name(&shown.steps[shown.count - 1]) : NULL;
    /* It aborts a rank that has lost its launcher. */
    bool is_open_mpi_thread = passes_through(shown, "event_base_loop");
    if (call && strncasecmp(call, "MPI_Abort", strlen("MPI_Abort")) != 0)
        put_format(out, "hit a fatal MPI error in %s", call);
    else if (!call &&
             (passes_through(shown, "errors_are_fatal") || passes_through(shown, MPICH_ERROR)))
        put_string(out, "hit a fatal MPI error");
    else if (call || (passes_through(shown, OPEN_MPI_ABORT) && !is_open_mpi_thread))
        put_string(out, "called MPI_Abort");
    else
        put_string(out, "was aborted by MPI");
    call_path_release(&path);
}

char *casualty_cause(const struct casualty *casualty, struct symbolizer *symbolizer, bool in_detail)
{
    const struct failure *failure = &casualty->failure;
    struct buffer out = {0};
    if (failure->kind == FAILURE_IN_MPI) {
        put_mpi_cause(&out, casualty->snapshot, symbolizer);
        return buffer_take_string(&out);
    }
    put_string(&out, "got ");
    put_signal(&out, failure->signal);
    put_format(&out, " (%s)", strsignal(failure->signal));
    if (failure->kind == FAILURE_STACK_OVERFLOW)
        put_string(&out, " from a stack overflow");
    else if (in_detail && failure->kind == FAILURE_FAULT &&
             (failure->signal == SIGSEGV || failure->signal == SIGBUS))
        put_format(&out, " at address 0x%" PRIx64, failure->detail);
    else if (in_detail && failure->kind == FAILURE_SIGNAL && failure->detail &&
             failure->detail != (uint64_t)casualty->snapshot->pid)
        put_format(&out, " from pid %" PRIu64, failure->detail);
    return buffer_take_string(&out);
}
