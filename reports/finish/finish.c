#include "reports/finish/finish.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/base/quote.h"
#include "common/base/whole_file.h"
#include "common/format/run_directory.h"
#include "reports/call_sites/location.h"
#include "reports/finish/run_summary.h"
#include "reports/finish/trace_files.h"
#include "reports/text/amounts.h"
#include "skew/timing.h"

static void tell_no_progress(void *sink, uint64_t done, uint64_t total)
{
    (void)done;
    progress_tell(sink, 0, total);
}

/* The text is far larger than the rest, and a full disk must not cost the run its SUMMARY. */
static int write_text_if_it_fits(const struct run *run, const char *directory, bool complete,
                                 struct progress_sink progress, struct run_contents *contents,
                                 struct error *error)
{
    uint64_t shortfall = trace_files_shortfall(run, directory, contents);
    if (shortfall)
        contents->why_no_text =
            format_string("the disk lacks about %s for them", sized(shortfall).text);
    else if (trace_files_write(run, complete, progress, contents, error) == 0)
        return 0;
    else if (errno == ENOSPC || errno == EDQUOT)
        contents->why_no_text = copy_string(strerror(errno));
    return contents->why_no_text ? 0 : -1;
}

/* Records that are bad under a right checksum show only once they are read. The files are then
 * written again, so that all of them say that the run is incomplete. */
static int write_processes(const struct run *run, const char *directory,
                           const struct finish_settings *settings, struct run_contents *contents,
                           struct completeness *completeness, struct error *error)
{
    for (;;) {
        completeness_assess(run, completeness);
        uint64_t rejected = run_rejected_frames(run);
        const char *skipped = run_skipped_remark(run);
        bool complete = !completeness->missing.count, with_text = settings->render_text;
        struct progress_sink progress =
            with_text ? (struct progress_sink){tell_no_progress, (void *)&settings->progress}
                      : settings->progress;
        if (process_files_write(run, directory, complete, progress, contents, error) < 0 ||
            (with_text && write_text_if_it_fits(run, directory, complete, settings->progress,
                                                contents, error) < 0))
            return -1;
        if (run_rejected_frames(run) == rejected && run_skipped_remark(run) == skipped)
            return 0;
        completeness_release(completeness);
        if (run_rejected_frames(run) == rejected) {
            completeness_assess(run, completeness); /* now with what reading has skipped */
            return 0;
        }
        run_contents_release(contents);
    }
}

static void remove_drafts(const char *directory)
{
    DIR *files = opendir(directory);
    if (!files)
        return;
    for (const struct dirent *file; (file = readdir(files));)
        if (fnmatch(DRAFT_PATTERN, file->d_name, 0) == 0)
            unlinkat(dirfd(files), file->d_name, 0);
    closedir(files);
}

/* One at a time, so that the last to end has seen the most records. Where the file system has no
 * locks, each file is still replaced whole. Returns a descriptor that holds the turn, or -1. */
static int await_turn(const char *directory)
{
    char *path = format_string("%s/" RUN_RECORDS, directory);
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(path);
    if (flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) {
        tell_user("waiting for another lanltrace to finish this run");
        TEMP_FAILURE_RETRY(flock(fd, LOCK_EX));
    }
    return fd;
}

static void note_unmeasured_clocks(const struct run *run, struct remarks *notes)
{
    size_t count = 0;
    for (size_t i = 1; i < run_size(run).hosts; i++)
        count += !host_clock_is_measured(run_host(run, i)->clock);
    if (count)
        remarks_add(notes, format_string("no clock samples came from %zu of %zu hosts, so their "
                                         "events are placed by their wall clocks",
                                         count, run_size(run).hosts));
}

static void note_idle_regex(const struct run *run, bool logs, struct remarks *notes)
{
    const char *regex = logs ? run_job(run)->logged_functions : run_job(run)->counted_functions;
    for (size_t i = 0; i < run_sites(run)->by_place.count; i++)
        if (!site_at(run_sites(run), i)->is_of_io && site_at(run_sites(run), i)->is_logged == logs)
            return;
    if (!regex)
        return;
    char *shown = escape_controls(text_of(regex));
    remarks_add(notes, format_string("%s '%s' matched no library function that the job called; "
                                     "it must match a whole name in a shared library",
                                     logs ? "--calls" : "--count-calls", shown));
    free(shown);
}

static int write_overview(const struct run *run, const char *directory,
                          const struct run_contents *contents, struct completeness *completeness,
                          struct ending *ending, struct error *error)
{
    struct remarks *notes = &completeness->harmless;
    if (contents->why_no_text)
        remarks_add(notes,
                    format_string("the .trace files are left out: %s; make room and run `lanltrace "
                                  "finish`, or read them with `lanltrace export --format text`",
                                  contents->why_no_text));
    note_unmeasured_clocks(run, notes);
    note_idle_regex(run, true, notes);
    note_idle_regex(run, false, notes);
    notes_describe(&contents->notes, notes);
    if (contents->oversized)
        remarks_add(notes, format_string("%s left out, being larger than `ulimit -f` or the file "
                                         "system allows; raise that and run `lanltrace finish`",
                                         counted(contents->oversized, ".trace or .out file is",
                                                 ".trace or .out files are")
                                             .text));
    if (timing_write(directory, run_clocks(run), error) < 0 ||
        ending_write(run, directory, ending, error) < 0)
        return -1;
    if (ending->leftovers)
        remarks_add(notes, copy_string(ending->leftovers));
    return run_summary_write(run, directory, contents, ending, &completeness->missing, notes,
                             error);
}

static int finish_alone(const char *run_directory, const struct finish_settings *settings,
                        struct run_totals *totals, struct error *error)
{
    *totals = (struct run_totals){0};
    struct run *run = run_open(run_directory, error);
    if (!run)
        return -1;
    struct run_contents contents = {0};
    struct completeness completeness = {0};
    struct ending ending = {0};
    int status = sites_locate_for_good(run, run_directory, error);
    if (status == 0)
        status = write_processes(run, run_directory, settings, &contents, &completeness, error);
    if (status == 0)
        status = write_overview(run, run_directory, &contents, &completeness, &ending, error);
    if (status == 0) {
        *totals = (struct run_totals){.ranks = run_size(run).ranks,
                                      .processes = contents.processes,
                                      .events = contents.totals.events,
                                      .bytes_read = contents.totals.bytes_read,
                                      .bytes_written = contents.totals.bytes_written,
                                      .complete = !completeness.missing.count,
                                      .ending = ending};
        ending = (struct ending){0};
        remarks_add_copies(&totals->remarks, &completeness.missing);
        remarks_add_copies(&totals->remarks, &completeness.harmless);
    }
    ending_release(&ending);
    run_contents_release(&contents);
    completeness_release(&completeness);
    run_close(run);
    return status;
}

int run_finish(const char *run_directory, const struct finish_settings *settings,
               struct run_totals *totals, struct error *error)
{
    int turn = await_turn(run_directory);
    /* What a killed one has left. */
    if (turn >= 0 && flock(turn, LOCK_EX | LOCK_NB) == 0)
        remove_drafts(run_directory);
    int status = finish_alone(run_directory, settings, totals, error);
    if (turn >= 0)
        close(turn);
    return status;
}

void run_totals_release(struct run_totals *totals)
{
    remarks_release(&totals->remarks);
    ending_release(&totals->ending);
    *totals = (struct run_totals){0};
}
