/* A launcher's command line and program file. The first byte picks the launcher; NULs divide the
 * words. Besides memory errors, it looks for a program that is lost, changed or left untraced. */
#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"
#include "launcher/launch/launch_command.h"
#include "launcher/launch/program_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char *const tracer[] = {"/bin/lanltrace-tracer", NULL};

/* Tracing what is already traced must change nothing. */
static void check_command(const struct launch_plan *plan)
{
    struct error error;
    struct traced_launch launch, again;
    struct launch_plan replanned = {.launcher = plan->launcher, .dialect = plan->dialect};
    bool has_file = false;
    for (size_t i = 0; i < plan->list.count; i++) {
        struct launch_entry *entry = &plan->list.entries[i];
        if (entry->file)
            entry->listed = allocate(sizeof *entry->listed);
        has_file |= entry->file != NULL;
    }
    assert(launch_command_trace(plan, tracer, "/run", &launch, &error) == 0);

    size_t skipped = plan->dialect->added_option ? 2 : 1;
    if (!has_file &&
        launch_list_parse(&replanned.list, plan->dialect, launch.command.items + skipped,
                          launch.command.count - skipped, &error) == 0) {
        assert(launch_command_trace(&replanned, tracer, "/run", &again, &error) == 0);
        assert(again.command.count == launch.command.count);
        for (size_t i = 0; i < launch.command.count; i++)
            assert(strcmp(again.command.items[i], launch.command.items[i]) == 0);
        traced_launch_release(&again);
    }
    struct words probe = launch_command_probe(plan, (char *[]){"probe", NULL});
    words_release(&probe);
    launch_plan_release(&replanned);
    traced_launch_release(&launch);
}

static void check_file(const struct dialect *dialect, const char *text)
{
    struct error error;
    struct launch_list list = {0};
    if (program_file_parse(&list, dialect, text, &error) == 0) {
        char *rewritten = program_file_rewrite(&list, dialect, tracer, &error);
        const char *line = rewritten;
        for (size_t i = 0; line && i < list.count; i++) {
            const char *end = strchr(line, '\n');
            assert(end);
            assert(!list.entries[i].program.count ||
                   memmem(line, end - line, tracer[0], strlen(tracer[0])));
            line = end + 1;
        }
        free(rewritten);
    }
    launch_list_release(&list);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct dialect *const dialects[] = {&open_mpi4_dialect, &open_mpi5_dialect,
                                                     &hydra_dialect,     &srun_dialect,
                                                     &aprun_dialect,     &standard_dialect};
    if (size == 0)
        return 0;
    struct launch_plan plan = {.launcher = "mpirun",
                               .dialect = dialects[data[0] % COUNT_OF(dialects)]};
    char *text = copy_bytes(data + 1, size - 1);
    struct words words = {0};
    for (const char *word = text; word < text + size; word += strlen(word) + 1)
        words_add(&words, word);

    struct error error;
    if (launch_list_parse(&plan.list, plan.dialect, words.items, words.count, &error) == 0)
        check_command(&plan);
    check_file(plan.dialect, text);

    launch_plan_release(&plan);
    words_release(&words);
    free(text);
    return 0;
}
