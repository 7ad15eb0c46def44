#include <stdlib.h>
#include <sys/statvfs.h>

#include "common/base/clock.h"
#include "common/base/quote.h"
#include "replay/telling/telling.h"
#include "reports/reader/completeness.h"
#include "reports/text/amounts.h"

#define QUIET_NS (10 * SECOND_NS)

static void tell_list(const char *heading, const struct remarks *remarks)
{
    if (remarks->count)
        tell_user("%s", heading);
    for (size_t i = 0; i < remarks->count; i++)
        tell_user("  %s", remarks->lines[i]);
}

static void tell_space(const struct plan_facts *facts, const char *directory)
{
    struct buffer line = {0};
    put_format(&line, "this needs %s in %s", sized(facts->input_bytes + facts->output_bytes).text,
               directory);
    if (facts->inputs)
        put_format(&line, ", with %s for %s that the job found there",
                   sized(facts->input_bytes).text, counted(facts->inputs, "file", "files").text);
    if (facts->input_bytes)
        put_string(&line, facts->inputs_stay_cached
                              ? "; these stay in the page cache, as the job's were"
                              : "; these are dropped from the page cache");
    tell_user("%.*s", (int)line.size, line.data);
    buffer_release(&line);
}

int tell_prospect(const struct run *run, const struct plan_facts *facts, const char *directory,
                  struct error *error)
{
    tell_list("this run is incomplete, and so is its replay:", &facts->missing);
    tell_list("these calls on the app's files cannot be replayed, and count as computing:",
              &facts->omissions);
    if (run_job(run)->format == 1)
        tell_user("this run has format 1, which knows files only by their names: one name is "
                  "replayed as one file, even if it was on several hosts' own disks");
    if (run_skipped_remark(run))
        tell_user("%s", run_skipped_remark(run));
    tell_user("replaying %s of %s in %s", counted(facts->calls, "call", "calls").text,
              counted(facts->threads, "thread", "threads").text,
              counted(run_size(run).ranks, "rank", "ranks").text);
    tell_space(facts, directory);
    struct statvfs room;
    uint64_t needed = facts->input_bytes + facts->output_bytes;
    /* Some file systems report no size at all. */
    if (statvfs(directory, &room) == 0 && room.f_blocks && needed / room.f_frsize > room.f_bavail)
        return error_set(error, "%s has only %s free", directory,
                         sized(room.f_bavail * room.f_frsize).text);
    return 0;
}

void tell_progress(struct replay_progress *progress, const struct plan *plan,
                   struct stage_progress now)
{
    struct interval time = plan->header->time;
    const char *label = now.is_preparing ? "making the inputs" : "replaying";
    uint64_t done = now.is_preparing           ? now.bytes_filled
                    : now.reached > time.first ? (uint64_t)(now.reached - time.first)
                                               : 0;
    uint64_t total = now.is_preparing ? progress->input_bytes : (uint64_t)interval_size(time);
    if (!total || done > total)
        return;
    progress->line.label = label;
    progress_update(&progress->line, done, total);
    /* Under a launcher there is no terminal, so now and then there is a whole line. */
    int percent = (int)(100.0 * (double)done / (double)total);
    int tenth = percent / 10 + (now.is_preparing ? 0 : 11);
    if (!progress->last_told_at)
        progress->last_told_at = monotonic_ns();
    if (progress->line.enabled || tenth == progress->last_tenth ||
        monotonic_ns() - progress->last_told_at < QUIET_NS)
        return;
    tell_user("%s: %d%%", label, percent);
    progress->last_told_at = monotonic_ns();
    progress->last_tenth = tenth;
}
