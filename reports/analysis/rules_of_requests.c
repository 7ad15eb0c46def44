/* Findings about the sizes and places of reads and writes. */
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/format/library_call.h"
#include "reports/analysis/access_pattern.h"
#include "reports/analysis/rules.h"
#include "reports/text/amounts.h"

enum {
    MANY_REQUESTS = 1000, /* Drishti's, as is the tenth of all requests */
    /* So that a large job is not blamed for reading its input deck on each rank. */
    MANY_REQUESTS_A_RANK = 10,
    REQUESTS_FOR_AN_OPEN = 4, /* with fewer, there is nothing to gather */
    MANY_LARGE_REQUESTS = 64,
    MANY_PIECES = 100,
    MUCH_REREAD = 1 << 20,
    REREAD_ANYWHERE = 32 << 20, /* however much else is read */
    MUCH_READ_BY_SEVERAL = 256 << 20,
};

static bool is_common(const struct analysis *analysis, const struct testimony *testimony,
                      uint64_t count, uint64_t least)
{
    uint64_t most_on_a_rank = 0;
    for (size_t i = 0; i < analysis->rank_count; i++)
        if (analysis->ranks[i].traffic.symptoms[testimony->symptom].count > most_on_a_rank)
            most_on_a_rank = analysis->ranks[i].traffic.symptoms[testimony->symptom].count;
    return count > least && count > traffic_requests(&analysis->classes[PATH_APP]) / 10 &&
           most_on_a_rank > MANY_REQUESTS_A_RANK;
}

/* Takes over `what`. */
static void testify_share(const struct analysis *analysis, const struct testimony *testimony,
                          char *what, struct finding *finding)
{
    uint64_t count = testimony->sum.count, all = traffic_requests(&analysis->classes[PATH_APP]);
    testify(analysis, testimony,
            format_string("%s%s of %s reads and writes (%.0f%%) %s.",
                          testimony->leaves_files_out ? "At least " : "", grouped(count).text,
                          grouped(all).text, 100.0 * (double)count / (double)all, what),
            finding);
    free(what);
}

static bool is_shared(const struct file *file)
{
    return !file->is_folded &&
           (file->layouts[READING].ranks > 1 || file->layouts[WRITING].ranks > 1);
}

static bool could_be_gathered(const struct analysis *analysis, const struct file *file)
{
    (void)analysis;
    return !file->is_output &&
           file->traffic.symptoms[SYMPTOM_SMALL].count > REQUESTS_FOR_AN_OPEN * file->traffic.opens;
}

static const char *advice_on_size(const struct analysis *analysis, const struct file *file)
{
    const struct io_sites *sites = &analysis->sites;
    if (file_is_collective(analysis, file))
        return "Give each collective call more data. If it has much, raise MPI-IO's hint "
               "cb_buffer_size.";
    if (file_goes_through(sites, file, THROUGH_HDF5))
        return "Read or write more of a dataset in each call, along its last dimension. If it has "
               "chunks, make them larger.";
    if (file_goes_through(sites, file, THROUGH_FORTRAN))
        return "Move whole arrays in one statement, or enlarge the runtime's buffer, as with "
               "GFORTRAN_FORMATTED_BUFFER_SIZE and GFORTRAN_UNFORMATTED_BUFFER_SIZE.";
    if (file_goes_through(sites, file, THROUGH_STDIO))
        return "Give the stream a buffer of 1 MiB or more with setvbuf, and flush and seek less.";
    return is_shared(file)
               ? "Gather them into requests of 1 MiB or more: buffer in the app, or use "
                 "collective MPI-IO, which merges the pieces of all ranks."
               : "Gather them into requests of 1 MiB or more.";
}

void find_small_requests(const struct analysis *analysis, struct finding *finding)
{
    struct testimony small = testimony_take(analysis, SYMPTOM_SMALL, could_be_gathered);
    if (!is_common(analysis, &small, small.sum.count, MANY_REQUESTS))
        return;
    finding->advice = advice_on_size(analysis, small.worst);
    testify_share(analysis, &small,
                  format_string("move less than 1 MiB, on average %s",
                                sized(small.small_bytes / small.sum.count).text),
                  finding);
}

static bool is_written_as_output(const struct analysis *analysis, const struct file *file)
{
    (void)analysis;
    return file->is_output;
}

void find_frequent_output(const struct analysis *analysis, struct finding *finding)
{
    struct testimony lines = testimony_take(analysis, SYMPTOM_SMALL, is_written_as_output);
    if (lines.sum.count > MANY_REQUESTS)
        testify_plainly(
            analysis, &lines,
            format_string("Standard output or error goes to a file, in %s of %s on average.",
                          counted(lines.sum.count, "write", "writes").text,
                          sized(lines.small_bytes / lines.sum.count).text),
            finding);
}

/* One writer waits for nobody's lock, wherever it starts. */
static bool has_several_writers(const struct analysis *analysis, const struct file *file)
{
    return file->layouts[WRITING].ranks > 1 && !file->is_output && !file->is_folded &&
           !file_is_collective(analysis, file);
}

void find_misaligned_requests(const struct analysis *analysis, struct finding *finding)
{
    struct testimony odd = testimony_take(analysis, SYMPTOM_MISALIGNED, has_several_writers);
    if (!is_common(analysis, &odd, odd.sum.count, MANY_REQUESTS) &&
        !is_common(analysis, &odd, odd.large_misaligned, MANY_LARGE_REQUESTS))
        return;
    if (file_goes_through(&analysis->sites, odd.worst, THROUGH_HDF5))
        finding->advice =
            "Call H5Pset_alignment with the block size. Ranks that write parts of one "
            "block wait for each other's lock on it.";
    testify_share(analysis, &odd,
                  format_string("do not start on a block boundary (%s)",
                                sized_exactly(odd.worst->block_size).text),
                  finding);
}

static bool is_random(const struct analysis *analysis, const struct file *file)
{
    (void)analysis;
    return file->is_random;
}

void find_random_access(const struct analysis *analysis, struct finding *finding)
{
    struct testimony jumps = testimony_take(analysis, SYMPTOM_BACKWARD, is_random);
    if (is_common(analysis, &jumps, jumps.sum.count, MANY_REQUESTS))
        testify_share(analysis, &jumps, copy_string("start before the end of the previous one"),
                      finding);
}

static uint64_t transfer_time(const struct traffic *traffic)
{
    return traffic->time_ns[READING] + traffic->time_ns[WRITING];
}

/* MPI-IO may hide the pieces by reading and writing all that lies between them, under a lock. */
static bool has_independent_pieces(const struct analysis *analysis, const struct file *file)
{
    bool is_sieved = file->layouts[WRITING].coverage.shared && file->traffic.calls[READING];
    bool is_in_pieces = file->traffic.symptoms[SYMPTOM_SMALL].count > MANY_PIECES &&
                        file->pattern == ACCESS_STRIDED;
    return is_shared(file) && (is_sieved || is_in_pieces) &&
           file_goes_through(&analysis->sites, file, THROUGH_MPI_IO) &&
           !file_is_collective(analysis, file);
}

static void place_by_file(struct finding *finding, const struct file *file, uint64_t time_ns)
{
    finding->ranks = file->ranks;
    finding->time = traffic_span(&file->traffic);
    finding->cost_ns = time_ns / (file->ranks.count ? file->ranks.count : 1);
}

void find_independent_mpi_io(const struct analysis *analysis, struct finding *finding)
{
    const struct file *worst = NULL;
    uint64_t requests = 0, time_ns = 0;
    for (size_t i = 0; i < analysis->listed[PATH_APP]; i++) {
        const struct file *file = analysis->files[i];
        if (!has_independent_pieces(analysis, file))
            continue;
        requests += traffic_requests(&file->traffic);
        time_ns += transfer_time(&file->traffic) + file->traffic.symptoms[SYMPTOM_LOCK].time_ns;
        if (!worst || transfer_time(&file->traffic) > transfer_time(&worst->traffic))
            worst = file;
    }
    if (!worst)
        return;
    if (file_goes_through(&analysis->sites, worst, THROUGH_HDF5))
        finding->advice = "Ask HDF5 for collective transfers: H5Pset_dxpl_mpio with "
                          "H5FD_MPIO_COLLECTIVE, or `with dataset.collective` in h5py.";
    place_by_file(finding, worst, time_ns);
    finding_name_file(
        analysis, finding,
        format_string("Independent calls of MPI-IO become %s reads and writes, in which "
                      "the ranks' pieces interleave.",
                      grouped(requests).text),
        worst, grouped(traffic_requests(&worst->traffic)).text, TRANSFERS);
}

static uint64_t overlap_of(const struct file *file)
{
    return file->layouts[WRITING].coverage.shared;
}

static uint64_t reread_of(const struct file *file)
{
    return file->layouts[READING].coverage.repeated;
}

static uint64_t read_by_several_of(const struct file *file)
{
    return file->layouts[READING].coverage.shared;
}

/* If the app's files have `least` bytes of it between them, says that these bytes are `what`. */
static void testify_bytes(const struct analysis *analysis, struct finding *finding,
                          enum activity direction, uint64_t (*measure)(const struct file *file),
                          uint64_t least, const char *what)
{
    uint64_t bytes = 0, files = 0;
    double time_ns = 0;
    bool estimated = false;
    const struct file *worst = NULL;
    struct interval time = {0};
    for (size_t i = 0; i < analysis->listed[PATH_APP]; i++) {
        const struct file *file = analysis->files[i];
        if (!measure(file))
            continue;
        bytes += measure(file);
        files++;
        time_ns += (double)file->traffic.time_ns[direction] * (double)measure(file) /
                   (double)file->traffic.flows[direction].bytes;
        interval_widen(&time, file->traffic.flows[direction].time);
        estimated |= file->layouts[direction].coverage.level;
        worst = !worst || measure(file) > measure(worst) ? file : worst;
    }
    if (!worst || bytes < least)
        return;
    const struct traffic *app = &analysis->classes[PATH_APP];
    uint64_t longest = 0;
    for (size_t i = 0; i < analysis->rank_count; i++) {
        const struct traffic *own = &analysis->ranks[i].traffic;
        uint64_t elapsed = elapsed_in_calls(&analysis->ranks[i], own->time_ns[direction]);
        longest = elapsed > longest ? elapsed : longest;
        if (own->flows[direction].bytes)
            rank_list_add(&finding->ranks, analysis->ranks[i].rank);
    }
    finding->ranks = files == 1 ? worst->ranks : finding->ranks;
    finding->time = time;
    finding->cost_ns =
        (uint64_t)(time_ns * (double)longest / ((double)app->time_ns[direction] + 1));
    finding_name_file(analysis, finding,
                      format_string("%s%s of the %s %s, in %s.", estimated ? "An estimated " : "",
                                    sized(bytes).text, sized(app->flows[direction].bytes).text,
                                    what, counted(files, "file", "files").text),
                      worst, sized(measure(worst)).text, 1U << direction);
}

void find_overlapping_writes(const struct analysis *analysis, struct finding *finding)
{
    testify_bytes(analysis, finding, WRITING, overlap_of, 1,
                  "written overlap what another rank writes");
    if (finding->file && has_independent_pieces(analysis, finding->file))
        finding->advice = "This is probably MPI-IO's data sieving, which is safe under its locks, "
                          "but slow. Collective writes avoid it.";
}

void find_reread_data(const struct analysis *analysis, struct finding *finding)
{
    uint64_t quarter = analysis->classes[PATH_APP].flows[READING].bytes / 4;
    uint64_t least = quarter < REREAD_ANYWHERE ? quarter : REREAD_ANYWHERE;
    testify_bytes(analysis, finding, READING, reread_of, least > MUCH_REREAD ? least : MUCH_REREAD,
                  "read had been read before by the same rank");
    if (finding->evidence)
        return;
    finding->advice = "Read it on one rank, and broadcast it.";
    testify_bytes(analysis, finding, READING, read_by_several_of,
                  quarter > MUCH_READ_BY_SEVERAL ? quarter : MUCH_READ_BY_SEVERAL,
                  "read are read by another rank too");
}
