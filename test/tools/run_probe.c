/* run_probe RUN LAUNCHER OPTIONS...: both probes with no job between them, then `timing`. */
#include <stdlib.h>

#include "common/run_directory.h"
#include "launcher/words.h"
#include "skew/probe.h"
#include "skew/timing.h"

static int probe_twice(const char *run, char **launcher, struct error *error)
{
    struct probe *probe =
        probe_create(launcher[0], run, (char *[]){"./app", "-size", "a \"b\"\n", NULL}, error);
    if (!probe)
        return -1;
    struct words command = {0};
    words_add_all(&command, launcher);
    words_add_all(&command, probe_words(probe));
    int result = probe_run(probe, PROBE_BEFORE, command.items, error);
    if (result == 0)
        result = probe_run(probe, PROBE_AFTER, command.items, error);
    words_release(&command);
    probe_destroy(probe);
    return result;
}

static int write_timing(const char *run, struct error *error)
{
    size_t count;
    struct clock_sample *samples = clock_samples_load(run, &count);
    struct clock_model *model =
        clock_model_create(count ? samples->reference_host : "alone",
                           count ? samples->reference_wall_offset : 0, samples, count);
    int result = timing_write(run, model, error);
    clock_model_destroy(model);
    free(samples);
    return result;
}

int main(int argc, char **argv)
{
    struct error error = {"usage: run_probe RUN LAUNCHER OPTIONS..."};
    if (argc > 2 && run_directory_create(argv[1], &error) == 0 &&
        probe_twice(argv[1], argv + 2, &error) == 0 && write_timing(argv[1], &error) == 0)
        return 0;
    print_message("%s", error.text);
    return 1;
}
