/* What is known of the rank that a job's end began with. */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/quote.h"
#include "common/base/rank_id.h"
#include "filters/flags.h"
#include "filters/syscall.h"
#include "reports/ending/cause.h"
#include "reports/reader/events.h"
#include "reports/symbols/call_path.h"
#include "reports/text/amounts.h"

#define JUST_BEFORE_NS (20 * MILLISECOND_NS)

/* The innermost of the program's own lines, or else of any. */
static const struct call_step *telling_step(struct call_path path)
{
    const struct call_step *found = NULL;
    for (const struct call_step *step = path.steps; step && step < path.steps + path.count; step++)
        if (step->source->file && (step->is_in_program || !found || !found->is_in_program))
            found = step;
    return found;
}

static void put_place(struct buffer *out, const struct snapshot *snapshot,
                      struct symbolizer *symbolizer)
{
    struct call_path path = call_path_of(symbolizer, snapshot, snapshot->threads);
    const struct call_step *step = telling_step(call_path_essentials(path));
    for (size_t i = path.count; !step && i-- > 0;)
        if (path.steps[i].is_in_program && path.steps[i].source->function)
            step = &path.steps[i];
    if (step && !strcmp(step->function, "_start"))
        put_string(out, ", when main had returned");
    else if (step)
        put_format(out, " in %s", step->function);
    if (step && step->source->file) {
        put_string(out, " at ");
        put_display_name(out, text_of(basename(step->source->file)));
        put_format(out, ":%d", step->source->line);
    }
    call_path_release(&path);
}

/* Libraries probe with calls that are meant to fail. */
static bool is_telling_failure(const struct run *run, const struct call_record *call)
{
    int64_t code = -call->result;
    return code != EAGAIN && code != EINTR && code != ENOTTY && code != ESPIPE && code != EEXIST &&
           code != EINVAL && code != ENODATA && code < ERESTARTSYS && call->path.size &&
           run_path_class(run, call->path) == PATH_APP;
}

/* These fail all the time, so only one just before the end says anything. */
static bool only_looks(const struct call_record *call)
{
    const char *name = syscall_row(call->number)->name;
    return strstr(name, "stat") || strstr(name, "access") || strstr(name, "readlink");
}

static void put_last_failure(struct buffer *out, const struct run *run,
                             const struct last_look *look)
{
    struct buffer line = {0};
    FOR_EACH_EVENT (event, run, .kinds = KIND(RECORD_CALL), .stream = look->stream,
                    .needs_no_time = true) {
        const struct record *record = event->record;
        const struct call_record *call = &record->call;
        if (record->process != look->record.process || !result_is_error(call->result) ||
            record->time > look->record.last_look.taken_at || !is_telling_failure(run, call))
            continue;
        uint64_t age = look->record.last_look.taken_at - (uint64_t)record->time;
        if (only_looks(call) && age > JUST_BEFORE_NS)
            continue;
        line.size = 0;
        put_format(&line, "its last failed call on a file, %s earlier: %s of ", lasting(age).text,
                   syscall_row(call->number)->name);
        put_display_name(&line, call->path);
        put_string(&line, " gave ");
        put_errno(&line, -call->result);
        put_format(&line, " (%s)\n", strerror((int)-call->result));
    }
    put_bytes(out, line.data, line.size);
    buffer_release(&line);
}

static const char *count_phrase(int64_t flags, int known, int rose)
{
    return !(flags & known) ? "is unknown" : flags & rose ? "rose" : "did not rise";
}

static void put_memory(struct buffer *out, const struct record *record)
{
    int64_t flags = record->last_look.flags, peak = record->last_look.peak_bytes;
    put_format(out,
               "its peak memory was %s; the count of out-of-memory kills %s for its host, and %s "
               "for its control group\n",
               peak < 0 ? "unknown" : sized(peak).text,
               count_phrase(flags, LOOK_HOST_COUNT_KNOWN, LOOK_HOST_COUNT_ROSE),
               count_phrase(flags, LOOK_GROUP_COUNT_KNOWN, LOOK_GROUP_COUNT_ROSE));
}

void put_cause_details(struct buffer *out, const struct run *run, const struct last_look *first,
                       struct symbolizer *symbolizer)
{
    const struct record *record = &first->record;
    int64_t reason = record->last_look.reason;
    bool is_one_rank = cause_is_one_rank(run, first);
    if (!is_one_rank && (reason != LOOK_SIGNAL || run_job(run)->ending_signal))
        return;
    put_format(out, "rank %s (pid %" PRId64 " on ", rank_name(first->stream->rank).text,
               record->pid);
    put_display_sentence(out, text_of(first->stream->host->name));
    put_string(out, reason == LOOK_SIGNAL ? ") was the first to get it" : ") did so");
    if (reason == LOOK_SIGNAL && record->last_look.detail && !is_one_rank)
        put_format(out, ", from pid %" PRId64 ",", record->last_look.detail);
    put_format(out, " after %.3f s", (double)first->time / 1e9);
    if (first->snapshot && first->snapshot->thread_count)
        put_place(out, first->snapshot, symbolizer);
    put_char(out, '\n');
    if (reason == LOOK_SIGNAL && record->last_look.code == SIGKILL)
        put_memory(out, record);
    else if (is_one_rank && (reason == LOOK_EXIT || record->last_look.code == SIGABRT ||
                             record->last_look.code == SIGXFSZ || !record->last_look.code))
        put_last_failure(out, run, first);
}
