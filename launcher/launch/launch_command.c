#include "launcher/launch/launch_command.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "common/format/run_directory.h"
#include "launcher/launch/program_file.h"
#include "launcher/launch/spawn_agent.h"

/* A command that grows by entries. Options that have no program stay with the next entry. */
struct command_builder {
    const struct dialect *dialect;
    struct words *command;
    bool needs_colon;
};

static struct command_builder start_command(const struct launch_plan *plan, struct words *command)
{
    if (plan->launcher)
        words_add(command, plan->launcher);
    if (plan->launcher && plan->dialect->subcommand)
        words_add(command, plan->dialect->subcommand);
    if (plan->launcher && plan->dialect->added_option)
        words_add(command, plan->dialect->added_option);
    return (struct command_builder){plan->dialect, command, false};
}

static void start_entry(struct command_builder *builder, const struct words *options)
{
    if (builder->needs_colon)
        words_add(builder->command, ":");
    builder->needs_colon = false;
    words_add_range(builder->command, options->items, options->count);
}

static void add_traced_entry(struct command_builder *builder, const struct launch_entry *entry,
                             char *const *tracer, const char *rewritten_file)
{
    struct words options = {0};
    if (rewritten_file)
        words_add(&options, entry->file_option);
    /* srun's file stands where a program would. Other options may end in "--", so go first. */
    bool file_is_last = rewritten_file && (builder->dialect->traits & DIALECT_FILE_OF_RANKS);
    if (rewritten_file && !file_is_last)
        words_add(&options, rewritten_file);
    words_add_range(&options, entry->options.items, entry->options.count);
    if (file_is_last)
        words_add(&options, rewritten_file);
    words_add_range(&options, entry->file_arguments.items, entry->file_arguments.count);
    start_entry(builder, &options);
    words_release(&options);

    launch_entry_add_traced(entry, tracer, builder->command);
    /* srun's first parts may have only options, and then share the last part's program. */
    builder->needs_colon = !entry->listed || rewritten_file || entry->program.count;
}

int launch_command_trace(const struct launch_plan *plan, char *const *tracer,
                         const char *run_directory, struct traced_launch *launch,
                         struct error *error)
{
    *launch = (struct traced_launch){.agent = spawn_agent_of(plan, tracer)};
    struct command_builder builder = start_command(plan, &launch->command);
    for (size_t i = 0; i < plan->list.count; i++) {
        const struct launch_entry *entry = &plan->list.entries[i];
        if (!entry->listed || (plan->dialect->traits & DIALECT_FILE_IS_SPLICED)) {
            add_traced_entry(&builder, entry, tracer, NULL);
            for (size_t j = 0; entry->listed && j < entry->listed->count; j++)
                add_traced_entry(&builder, &entry->listed->entries[j], tracer, NULL);
            continue;
        }
        char *text = program_file_rewrite(entry->listed, plan->dialect, tracer, error);
        if (!text)
            return error_add_context(error, "%s %s", entry->file_option, entry->file);
        char *path = format_string("%s/" RUN_RECORDS "/programs.%zu", run_directory, i);
        words_take(&launch->file_texts, text);
        words_take(&launch->file_paths, path);
        add_traced_entry(&builder, entry, tracer, path);
    }
    return 0;
}

void traced_launch_release(struct traced_launch *launch)
{
    words_release(&launch->command);
    words_release(&launch->file_paths);
    words_release(&launch->file_texts);
    free(launch->agent);
    launch->agent = NULL;
}

/* A file's entries go on the command line, where any word is safe. */
static void add_probe_entries(struct command_builder *builder, const struct launch_list *list,
                              char *const *probe)
{
    bool file_of_ranks = builder->dialect->traits & DIALECT_FILE_OF_RANKS;
    for (size_t i = 0; i < list->count; i++) {
        const struct launch_entry *entry = &list->entries[i];
        start_entry(builder, &entry->probe_options);
        if (entry->program.count || file_of_ranks) {
            words_add_all(builder->command, probe);
            builder->needs_colon = true;
        }
        if (entry->listed && !file_of_ranks)
            add_probe_entries(builder, entry->listed, probe);
    }
}

struct words launch_command_probe(const struct launch_plan *plan, char *const *probe)
{
    struct words command = {0};
    struct command_builder builder = start_command(plan, &command);
    add_probe_entries(&builder, &plan->list, probe);
    return command;
}
