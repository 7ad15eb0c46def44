#include "reports/finish/run_summary.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "common/base/memory.h"
#include "common/base/quote.h"
#include "common/base/shell_quote.h"
#include "reports/finish/output_file.h"
#include "reports/text/amounts.h"
#include "reports/text/trace_line.h"

enum {
    VALUE_COLUMN = 15
};

static void put_label(struct buffer *buffer, const char *label)
{
    size_t start = buffer->size;
    put_format(buffer, "%s:", label);
    put_padding(buffer, start + VALUE_COLUMN);
}

/* Frees `value`. */
static void put_field(struct buffer *buffer, const char *label, char *value)
{
    put_label(buffer, label);
    put_format(buffer, "%s\n", value);
    free(value);
}

static void put_count(struct buffer *buffer, const char *label, uint64_t count)
{
    put_field(buffer, label, format_string("%" PRIu64, count));
}

static void put_outcome(struct buffer *buffer, const struct job *job)
{
    if (!job->ended_wall_ns) {
        put_field(buffer, "ended", copy_string("unknown"));
        put_field(buffer, "exit status", copy_string("unknown"));
        return;
    }
    put_field(buffer, "ended", copy_string(dated(job->ended_wall_ns).text));
    int64_t elapsed = (int64_t)((uint64_t)job->ended_wall_ns - job->started_wall_ns);
    put_field(buffer, "elapsed", format_string("%.3f s", (double)elapsed / 1e9));
    put_label(buffer, "exit status");
    if (WIFSIGNALED(job->wait_status)) {
        put_format(buffer, "%d, ", 128 + WTERMSIG(job->wait_status));
        put_wait_status(buffer, job->wait_status);
    } else {
        put_unsigned(buffer, WEXITSTATUS(job->wait_status));
    }
    put_char(buffer, '\n');
}

static void put_worlds(struct buffer *buffer, const struct run *run)
{
    for (size_t i = 0; run_size(run).worlds > 1 && i < run_size(run).worlds; i++) {
        const struct world *world = run_world(run, i);
        put_label(buffer, "world");
        put_format(buffer, "%zu, ", i);
        if (world->size > world->ranks)
            put_format(buffer, "%" PRIu64 " of ", world->ranks);
        put_string(
            buffer,
            counted(world->size > world->ranks ? world->size : world->ranks, "rank", "ranks").text);
        put_string(buffer, i ? ", started by " : ", the command itself");
        put_sentence(buffer, text_of(world->origin));
        if (i)
            put_format(buffer, " after %.3f s", (double)world->start / 1e9);
        put_char(buffer, '\n');
    }
}

static void put_ranks(struct buffer *buffer, const struct run *run)
{
    put_label(buffer, "ranks");
    put_unsigned(buffer, run_size(run).ranks);
    if (run_size(run).job_size > run_size(run).ranks)
        put_format(buffer, " of %" PRIu64, run_size(run).job_size);
    put_char(buffer, '\n');

    put_worlds(buffer, run);
    put_count(buffer, "hosts", run_size(run).hosts);
    struct rank_list *ranks = allocate(run_size(run).hosts * sizeof *ranks);
    for (size_t i = 0; i < run_size(run).streams; i++)
        rank_list_add(&ranks[run_stream(run, i)->host->index], run_stream(run, i)->rank);
    for (size_t i = 0; i < run_size(run).hosts; i++) {
        char *name = quote_if_needed(text_of(run_host(run, i)->name));
        struct rank_phrase phrase = rank_list_phrase(&ranks[i]);
        put_field(buffer, "host", format_string("%s, %s", name, phrase.text));
        free(name);
    }
    free(ranks);
}

static void put_settings(struct buffer *buffer, const struct job *job)
{
    put_field(buffer, "filter", escape_controls(text_of(job->filter)));
    if (job->path_filter)
        put_field(buffer, "path filter", escape_controls(text_of(job->path_filter)));
    if (job->logged_functions)
        put_field(buffer, "calls", escape_controls(text_of(job->logged_functions)));
    if (job->counted_functions)
        put_field(buffer, "count calls", escape_controls(text_of(job->counted_functions)));
    put_field(buffer, "options",
              format_string("--engine %s --uncaptured %s%s", job->fast_path ? "auto" : "ptrace",
                            job->count_uncaptured ? "count" : "off",
                            job->sockets ? " --sockets" : ""));
    put_field(buffer, "version", escape_controls(text_of(job->version)));
}

static void put_remarks(struct buffer *buffer, const char *label, const struct remarks *remarks)
{
    for (size_t i = 0; i < remarks->count; i++)
        put_field(buffer, label, copy_string(remarks->lines[i]));
}

int run_summary_write(const struct run *run, const char *directory,
                      const struct run_contents *contents, const struct ending *ending,
                      const struct remarks *missing, const struct remarks *notes,
                      struct error *error)
{
    struct output_file file = {.path = format_string("%s/SUMMARY", directory)};
    struct buffer *buffer = &file.pending;
    const struct job *job = run_job(run);
    put_field(buffer, "command", shell_join(job->command));
    put_field(buffer, "directory", shell_quote(job->directory));
    put_field(buffer, "launched on", quote_if_needed(text_of(job->host)));
    put_field(buffer, "started", copy_string(dated(run_start_wall_ns(run)).text));
    put_outcome(buffer, job);
    if (ending->cause)
        put_field(buffer, "ended by", copy_string(ending->cause));
    put_settings(buffer, job);
    put_ranks(buffer, run);
    put_count(buffer, "processes", contents->processes);
    put_count(buffer, "events", contents->totals.events);
    put_count(buffer, "bytes read", contents->totals.bytes_read);
    put_count(buffer, "bytes written", contents->totals.bytes_written);
    put_field(buffer, "trace", copy_string(missing->count ? "incomplete" : "complete"));
    put_remarks(buffer, "missing", missing);
    put_remarks(buffer, "note", notes);
    if (contents->notes.with_mpi_memory.count) {
        struct rank_phrase ranks = rank_list_phrase(&contents->notes.with_mpi_memory);
        put_field(buffer, "note",
                  format_string("%s: MPI's traffic through shared memory is not in the trace",
                                ranks.text));
    }
    int status = output_file_complete(&file, error);
    output_file_release(&file);
    return status;
}
