/* reading reading|report MAKE_RUN DIRECTORY: CPU time and peak memory of work on synthetic runs, at
 * ten times the events and ten times the ranks. Each figure is the median of its rounds. */
#include <err.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "reports/anonymize/anonymize.h"
#include "reports/export/export.h"
#include "reports/finish/finish.h"
#include "reports/report/report.h"

enum {
    ROUNDS = 3
};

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

static int report(const char *directory, const char *format, struct error *error)
{
    struct run *run = run_open(directory, error);
    static const struct scope whole;
    return run ? report_run(run, &whole, report_format_find(format, error), 0,
                            fopen("/dev/null", "w"), (struct progress_sink){0})
               : -1;
}

static int report_json(const char *directory, struct error *error)
{
    return report(directory, "json", error);
}

static int report_html(const char *directory, struct error *error)
{
    return report(directory, "html", error);
}

static int anonymize(const char *directory, struct error *error)
{
    struct run *run = run_open(directory, error);
    char copy[4200];
    snprintf(copy, sizeof copy, "%s/copy-%d", directory, getpid());
    return run ? anonymize_run(run, directory, copy, (struct progress_sink){0}, error) : -1;
}

struct work {
    const char *name;
    int (*perform)(const char *directory, struct error *error);
    long most_events; /* of a run that it is measured on, or 0 for any */
};

struct size {
    char *shape;
    long ranks, events;
};

static const struct suite {
    const char *name;
    struct work works[3];
    struct size sizes[7];
} suites[] = {
    {"reading",
     {{"finish --no-text", finish_without_text, 0},
      {"finish", finish_with_text, 0},
      {"export jsonl", export_to_nowhere, 0}},
     {{"own", 1, 1},
      {"own", 4, 250000},
      {"own", 4, 2500000},
      {"own", 140, 5000},
      {"own", 1400, 5000}}},
    {"report",
     {{"report json", report_json, 0},
      {"report html", report_html, 10000000},
      {"anonymize", anonymize, 10000000}},
     {{"strided", 100, 100000},
      {"strided", 100, 1000000},
      {"random", 100, 100000},
      {"random", 100, 1000000},
      {"strided", 1400, 5000},
      {"files", 100, 1000}}},
};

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

static void measure(const struct work *work, const char *directory, const struct size *size)
{
    long events = size->ranks * size->events;
    if (work->most_events && events > work->most_events)
        return;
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
    printf("%-17s %-8s %6ld %9ld %9.4f %11.1f %9.1f\n", work->name, size->shape, size->ranks,
           events, seconds, (double)events / seconds / 1e6, (double)median->ru_maxrss / 1024);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: reading reading|report MAKE_RUN DIRECTORY");
    const struct suite *suite = &suites[strcmp(argv[1], suites[1].name) == 0];
    char run[4096], ranks[24], events[24];
    snprintf(run, sizeof run, "%s/lanltrace-bench-XXXXXX", argv[3]);
    if (!mkdtemp(run))
        err(1, "%s", run);
    setlinebuf(stdout);
    printf("%-17s %-8s %6s %9s %9s %11s %9s\n", "work", "shape", "ranks", "events", "CPU s",
           "M events/s", "MiB");
    for (const struct size *size = suite->sizes; size->shape; size++) {
        snprintf(ranks, sizeof ranks, "%ld", size->ranks);
        snprintf(events, sizeof events, "%ld", size->events);
        execute((char *[]){argv[2], run, ranks, events, size->shape, NULL});
        for (size_t k = 0; k < COUNT_OF(suite->works); k++)
            measure(&suite->works[k], run, size);
        execute((char *[]){"rm", "-r", "--", run, NULL});
    }
    return 0;
}
