#include "skew/timing.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/whole_file.h"
#include "skew/probe_results.h"

static void copy_barrier_lines(FILE *file, const char *run_directory, enum probe_moment moment)
{
    char *path = probe_barrier_path(run_directory, moment);
    size_t size;
    char *lines = read_whole_file(path, &size);
    if (lines)
        fwrite(lines, 1, size, file);
    free(lines);
    free(path);
}

/* A double would lose the last digits of an offset of some months. */
static void write_seconds(FILE *file, const char *name, int64_t ns)
{
    fprintf(file, " %s=%s%" PRIdMAX ".%09" PRIdMAX, name, ns < 0 ? "-" : "",
            imaxabs(ns / SECOND_NS), imaxabs(ns % SECOND_NS));
}

static void write_clock_line(FILE *file, struct clock_estimate clock)
{
    fputs("clock ", file);
    for (const char *at = clock.host; *at; at++)
        fputc(isgraph((unsigned char)*at) ? *at : '_', file);
    write_seconds(file, "monotonic_offset_s", clock.monotonic_offset);
    write_seconds(file, "wall_offset_s", clock.wall_offset);
    fprintf(file, " drift_ppm=%.3f error_s=%.9f\n", clock.drift * 1e6, clock.error / SECOND_NS);
}

int timing_write(const char *run_directory, const struct clock_model *model, struct error *error)
{
    char *path = format_string("%s/timing", run_directory);
    char *text = NULL;
    size_t size = 0;
    FILE *file = must_have(open_memstream(&text, &size));
    copy_barrier_lines(file, run_directory, PROBE_BEFORE);
    copy_barrier_lines(file, run_directory, PROBE_AFTER);
    for (size_t i = 0; i < clock_model_host_count(model); i++)
        write_clock_line(file, clock_model_estimate(model, i));
    fclose(file);
    int result = replace_whole_file(path, text, size, 0666, error);
    free(text);
    free(path);
    return result;
}
