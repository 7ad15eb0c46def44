#include "reports/analysis/findings.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "reports/analysis/rules.h"

/* What can spoil the data comes first. */
static const struct {
    finding_rule *find;
    const char *kind, *title, *advice;
} rules[] = {
    {find_overlapping_writes, "overlapping-writes", "Several ranks write the same bytes",
     "Check the offset arithmetic: unless the ranks take turns, which one's data survives is a "
     "race. Let one rank write a shared header. If MPI-IO's data sieving is the cause, use "
     "collective writes."},
    {find_small_requests, "small-requests", "Small requests",
     "Gather them into requests of 1 MiB or more: buffer in the app (setvbuf for stdio), or use "
     "collective MPI-IO, which merges the pieces of all ranks."},
    {find_misaligned_requests, "misaligned-requests", "Misaligned requests",
     "Pad headers and records so that requests start on a block boundary (H5Pset_alignment in "
     "HDF5). Ranks that write parts of one block wait for each other's lock on it."},
    {find_random_access, "random-access", "Random access",
     "Sort the requests by offset, or move a larger range at once and pick from it in memory."},
    {find_reread_data, "reread-data", "Data is re-read",
     "Keep it in memory after the first read. If many ranks need it, read it on one and "
     "broadcast it."},
    {find_metadata_storm, "metadata-storm", "Metadata storm",
     "Keep files open, use fewer and larger ones, and let one rank stat or list and tell the "
     "others. On a parallel file system each such call is a round trip to a metadata server."},
    {find_failed_opens, "failed-opens", "Repeated failed opens",
     "Shorten the search path or remember the answer. To wait for a file, use a message or a "
     "barrier instead of polling."},
    {find_lock_waits, "lock-waits", "Ranks wait for file locks",
     "Lock only the bytes that change and hold the lock briefly, or give each rank a range or "
     "file of its own."},
    {find_frequent_syncs, "frequent-syncs", "Frequent syncs",
     "Sync once, when a checkpoint is whole. Each sync waits for the storage."},
    {find_straggler, "straggler", "One rank is a straggler",
     "If it moves more data, spread the work over the ranks. If not, compare its host and the "
     "storage targets of its files with the others'."},
    {find_mpi_waits, "mpi-time", "Much of the time goes to MPI",
     "If some ranks spend much less time there, the others wait for them: spread the work more "
     "evenly. If all spend the same, use fewer ranks or fewer messages. `lanltrace calls` has the "
     "lines."},
    {find_slow_host, "slow-host", "One host is slow",
     "Check that host's network link, file system client and other load, or leave it out of "
     "the job."},
    {find_skewed_clock, "clock-skew", "A host's clock is skewed",
     "Check time synchronisation on that host. This report and the exports correct for it; the "
     ".trace files and the app's own timestamps do not."},
};

struct findings findings_make(const struct analysis *analysis)
{
    struct findings findings = {0};
    for (size_t i = 0; analysis->rank_count && i < COUNT_OF(rules); i++) {
        struct finding finding = {
            .kind = rules[i].kind, .title = rules[i].title, .advice = rules[i].advice};
        rules[i].find(analysis, &finding);
        if (finding.evidence)
            ARRAY_APPEND(findings.items, findings.count, finding);
    }
    return findings;
}

void findings_release(struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++)
        free(findings->items[i].evidence);
    free(findings->items);
    *findings = (struct findings){0};
}
