#include "skew/probe_results.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/base/whole_file.h"
#include "common/format/clock_sample.h"
#include "common/format/run_directory.h"

#define ENDING "\nend\n"
#define HOST_FORMAT " %64[^\n]"
_Static_assert(HOST_NAME_SIZE == 65, "HOST_FORMAT must fit");

const char *probe_moment_name(enum probe_moment moment)
{
    return moment == PROBE_BEFORE ? "before" : "after";
}

char *probe_barrier_path(const char *run_directory, enum probe_moment moment)
{
    return format_string("%s/" RUN_RECORDS "/%s.barrier", run_directory, probe_moment_name(moment));
}

bool probe_results_are_complete(const char *path)
{
    size_t size = 0;
    char *text = read_whole_file(path, &size);
    bool complete = size >= strlen(ENDING) && strcmp(text + size - strlen(ENDING), ENDING) == 0;
    free(text);
    return complete;
}

/* Copies the barrier lines, and returns the samples. */
static struct clock_sample *sort_lines(char *text, FILE *barrier, size_t *count)
{
    struct clock_sample *samples = NULL, next = {0};
    for (char *line; (line = strsep(&text, "\n"));) {
        if (isdigit((unsigned char)*line))
            fprintf(barrier, "%s\n", line);
        else if (sscanf(line, "trip %" SCNd64 "%" SCNd64 "%" SCNd64 "%" SCNd64 HOST_FORMAT,
                        &next.sent, &next.remote, &next.received, &next.wall_offset,
                        next.host) == 5)
            ARRAY_APPEND(samples, *count, next);
        else
            sscanf(line, "reference %" SCNd64 HOST_FORMAT, &next.reference_wall_offset,
                   next.reference_host);
    }
    return samples;
}

int probe_results_store(const char *path, const char *run_directory, enum probe_moment moment,
                        const char *program, struct error *error)
{
    size_t size, count = 0;
    char *text = read_whole_file(path, &size);
    if (!text)
        return error_set_errno(error, "cannot read %s", path);
    char *barrier_path = probe_barrier_path(run_directory, moment);
    FILE *barrier = fopen(barrier_path, "we");
    struct clock_sample *samples = NULL;
    if (barrier) {
        fprintf(barrier, "# Barrier %s %s\n", probe_moment_name(moment), program);
        samples = sort_lines(text, barrier, &count);
    }
    int result = finish_writing(barrier, barrier_path, error);
    if (result == 0 && count)
        result = clock_samples_append(run_directory, "probe", samples, count, error);
    free(samples);
    free(barrier_path);
    free(text);
    return result;
}
