#include "reports/analysis/findings.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "reports/analysis/rules.h"

enum {
    TRIVIAL_PART = 100 /* of the run's time */
};

static const struct {
    finding_rule *find;
    const char *kind, *title, *advice;
    bool is_about_truth; /* of the data or of the times, so that no cost makes it trivial */
} rules[] = {
    {find_failed_io, "failed-io", "Reads or writes fail",
     "Check that the program notices, for its output may be cut short. For ENOSPC, EDQUOT and "
     "EFBIG, look at the free space, the quota and ulimit -f.",
     true},
    {find_stuck_call, "blocked-call", "A rank was blocked when the job ended",
     "Find what it waits for: the other end of a pipe, a lock, or a server. `lanltrace stacks` "
     "shows its stack.",
     true},
    {find_overlapping_writes, "overlapping-writes", "Several ranks write the same bytes",
     "Check the offset arithmetic: unless the ranks take turns, which one's data survives is a "
     "race. Let one rank write a shared header.",
     true},
    {find_independent_mpi_io, "independent-mpi-io", "Independent MPI-IO could be collective",
     "Use the calls that end in _all, such as MPI_File_write_at_all, so that MPI-IO can merge the "
     "pieces of all ranks.",
     false},
    {find_small_requests, "small-requests", "Small requests", NULL, false},
    {find_frequent_output, "frequent-output", "Output is written a little at a time",
     "Print less often, or flush less often.", false},
    {find_misaligned_requests, "misaligned-requests", "Misaligned requests",
     "Pad headers and records so that requests start on a block boundary. Ranks that write parts "
     "of one block wait for each other's lock on it.",
     false},
    {find_random_access, "random-access", "Random access",
     "Sort the requests by offset, or move a larger range at once and pick from it in memory.",
     false},
    {find_reread_data, "reread-data", "Data is re-read", "Keep it in memory after the first read.",
     false},
    {find_metadata_storm, "metadata-storm", "Metadata storm",
     "Keep files open, use fewer and larger ones, and let one rank stat or list and tell the "
     "others. On a parallel file system each such call is a round trip to a metadata server.",
     false},
    {find_library_lookups, "library-lookups", "Many look-ups of software",
     "Shorten the search paths, such as LD_LIBRARY_PATH, or put the software in a container image "
     "or on each host's own disk.",
     false},
    {find_failed_opens, "failed-opens", "Repeated failed opens",
     "Shorten the search path or remember the answer. To wait for a file, use a message or a "
     "barrier instead of polling.",
     false},
    {find_lock_waits, "lock-waits", "Ranks wait for file locks",
     "Lock only the bytes that change and hold the lock briefly, or give each rank a range or "
     "file of its own.",
     false},
    {find_frequent_syncs, "frequent-syncs", "Frequent syncs",
     "Sync less often: once for a whole checkpoint, or for a larger transaction. Each sync waits "
     "for the storage.",
     false},
    {find_slow_call, "slow-call", "One call takes very long",
     "Find what it waits for: the other end of a pipe, a busy server, or a file that must be "
     "brought back from an archive.",
     false},
    {find_serial_io, "serial-io", "One rank does all the I/O",
     "Let each rank write its own part, or write in the background while the others compute.",
     false},
    {find_straggler, "straggler", "One rank is a straggler",
     "If it moves more data, spread the work over the ranks. If not, compare its host and the "
     "storage targets of its files with the others'.",
     false},
    {find_mpi_waits, "mpi-time", "Much of the time goes to MPI",
     "If some ranks spend much less time there, the others wait for them: spread the work more "
     "evenly. If all spend the same, use fewer ranks or fewer messages. `lanltrace calls` has the "
     "lines.",
     false},
    {find_slow_host, "slow-host", "One host is slow",
     "Check that host's network link, file system client and other load, or leave it out of "
     "the job.",
     false},
    {find_skewed_clock, "clock-skew", "A host's clock is skewed",
     "Check time synchronisation on that host. This report and the exports correct for it; the "
     ".trace files and the app's own timestamps do not.",
     true},
};

/* At equal costs the order of the rules stays. */
static void insert_by_cost(struct findings *findings, const struct finding *finding)
{
    size_t at = findings->count;
    ARRAY_APPEND(findings->items, findings->count, *finding);
    for (; at && findings->items[at - 1].cost_ns < finding->cost_ns; at--)
        findings->items[at] = findings->items[at - 1];
    findings->items[at] = *finding;
}

struct findings findings_make(const struct analysis *analysis)
{
    struct findings findings = {0};
    for (size_t i = 0; analysis->rank_count && i < COUNT_OF(rules); i++) {
        struct finding finding = {
            .kind = rules[i].kind, .title = rules[i].title, .advice = rules[i].advice};
        rules[i].find(analysis, &finding);
        finding.is_trivial =
            !rules[i].is_about_truth &&
            finding.cost_ns < (uint64_t)interval_size(analysis->traced) / TRIVIAL_PART;
        if (finding.evidence)
            insert_by_cost(&findings, &finding);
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
