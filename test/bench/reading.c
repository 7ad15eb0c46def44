/* reading MAKE_RUN DIRECTORY: CPU time and peak memory of finishing and exporting synthetic runs,
 * at ten times the events and ten times the ranks. Each figure is the median of its rounds. */
#include <err.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/memory.h"
#include "reports/export/export.h"
#include "reports/finish.h"

enum {
    ROUNDS = 3
};

static const struct {
    long ranks, events;
} sizes[] = {{1, 1}, {4, 250000}, {4, 2500000}, {140, 5000}, {1400, 5000}};

static int finish(const char *directory, bool text, struct error *error)
{
    struct run_totals totals;
    return run_finish(directory, &(struct finish_settings){.render_text = text}, &totals, error);
}

static int finish_without_text(const char *directory, struct error *error)
{
    return finish(directory, false, error);
}

static int finish_with_text(const char *directory, struct error *error)
{
    return finish(directory, true, error);
}

static int export_to_nowhere(const char *directory, struct error *error)
{
    struct run *run = run_open(directory, error);
    return run && export_run(run, export_format_find("jsonl", error), &(struct selection){0},
                             fopen("/dev/null", "w"), (struct progress_sink){0}) >= 0
               ? 0
               : -1;
}

static const struct work {
    const char *name;
    int (*perform)(const char *directory, struct error *error);
} works[] = {{"finish --no-text", finish_without_text},
             {"finish", finish_with_text},
             {"export jsonl", export_to_nowhere}};

static struct rusage wait_for(pid_t child)
{
    int status;
    struct rusage usage;
    if (wait4(child, &status, 0, &usage) < 0 || status != 0)
        errx(1, "a step failed");
    return usage;
}

static void execute(char *const *command)
{
    pid_t child = fork();
    if (child == 0) {
        execvp(command[0], command);
        err(1, "%s", command[0]);
    }
    wait_for(child);
}

static double cpu_seconds(const struct rusage *usage)
{
    return (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) +
           (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) / 1e6;
}

static int compare_usage(const void *a, const void *b)
{
    return (cpu_seconds(a) > cpu_seconds(b)) - (cpu_seconds(a) < cpu_seconds(b));
}

static void measure(const struct work *work, const char *directory, long ranks, long events)
{
    struct rusage rounds[ROUNDS];
    for (int i = 0; i < ROUNDS; i++) {
        pid_t child = fork();
        struct error error = {"cannot write"};
        if (child == 0 && work->perform(directory, &error) < 0)
            errx(1, "%s", error.text);
        if (child == 0)
            _exit(0);
        rounds[i] = wait_for(child);
    }
    qsort(rounds, ROUNDS, sizeof *rounds, compare_usage);
    const struct rusage *median = &rounds[ROUNDS / 2];
    double seconds = cpu_seconds(median);
    printf("%-17s %6ld %9ld %9.4f %11.1f %9.1f\n", work->name, ranks, events, seconds,
           (double)events / seconds / 1e6, (double)median->ru_maxrss / 1024);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: reading MAKE_RUN DIRECTORY");
    char run[4096], ranks[24], events[24];
    snprintf(run, sizeof run, "%s/lanltrace-bench-XXXXXX", argv[2]);
    if (!mkdtemp(run))
        err(1, "%s", run);
    setlinebuf(stdout);
    printf("%-17s %6s %9s %9s %11s %9s\n", "work", "ranks", "events", "CPU s", "M events/s", "MiB");
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        snprintf(ranks, sizeof ranks, "%ld", sizes[i].ranks);
        snprintf(events, sizeof events, "%ld", sizes[i].events);
        execute((char *[]){argv[1], run, ranks, events, NULL});
        for (size_t k = 0; k < COUNT_OF(works); k++)
            measure(&works[k], run, sizes[i].ranks, sizes[i].ranks * sizes[i].events);
        execute((char *[]){"rm", "-r", "--", run, NULL});
    }
    return 0;
}
