#include "launcher/launch/launch_plan.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/base/paths.h"
#include "launcher/launch/identify.h"
#include "launcher/launch/program_file.h"
#include "launcher/launch/python_script.h"

enum {
    PROGRAM_FILE_MAX = 64 << 20, /* a long line for each of 100,000 ranks */
    STATUS_NOT_EXECUTABLE = 126,
    STATUS_NOT_FOUND = 127,
};

/* Explains why path_find_program has just failed. */
static int refuse_missing(struct launch_plan *plan, const char *kind, const char *name,
                          const char *directory, struct error *error)
{
    bool exists = errno == EACCES;
    plan->refusal_status = exists ? STATUS_NOT_EXECUTABLE : STATUS_NOT_FOUND;
    if (exists)
        return error_set(error, "%s %s is not an executable file; check its permissions", kind,
                         name);
    if (strchr(name, '/'))
        return error_set(error, "%s %s not found%s%s; check its path", kind, name,
                         *directory ? " from the directory " : "", directory);
    return error_set(error, "%s %s not found on PATH; give its path, as in ./%s", kind, name, name);
}

static bool can_run(const char *name, const char *search_path, const char *directory)
{
    char *found = path_find_program(name, search_path, directory);
    free(found);
    return found != NULL;
}

/* The tracer will search as execvp does; where the launcher would do more, tell it the result. */
static bool locate_program(const struct launch_plan *plan, struct launch_entry *entry,
                           const char *directory, const char *path_variable)
{
    const char *name = entry->program.items[0];
    if (strchr(name, '/'))
        return can_run(name, NULL, directory);
    if (entry->search_path &&
        (entry->executable = path_find_program(name, entry->search_path, directory)))
        return true;
    if (can_run(name, path_variable, directory))
        return true;
    if (!plan->dialect || !(plan->dialect->traits & DIALECT_FINDS_IN_CWD) ||
        !can_run(name, ".", directory))
        return false;
    entry->executable = path_join(".", name);
    return true;
}

static bool is_beside_launcher(const struct launch_plan *plan, const char *name)
{
    if (!plan->dialect || !(plan->dialect->traits & DIALECT_SEARCHES_OWN_BIN) ||
        plan->launcher[0] != '/' || strchr(name, '/'))
        return false;
    char *folder = copy_bytes(plan->launcher, basename(plan->launcher) - plan->launcher);
    bool found = can_run(name, folder, "");
    free(folder);
    return found;
}

/* What this and earlier entries said. Launchers differ in whether the earlier still hold, so both
 * are tried. */
struct surroundings {
    const char *directory, *path_variable;
    bool elsewhere;
};

static int check_program(struct launch_plan *plan, struct launch_entry *entry,
                         const struct surroundings *earlier, struct error *error)
{
    const char *directory = entry->directory ? entry->directory : "";
    if (!plan->first_program)
        plan->first_program = entry->program.items + entry->interpreter_words;
    if (entry->prefix.count ||
        (!entry->search_path && is_beside_launcher(plan, entry->program.items[0])) ||
        locate_program(plan, entry, directory, entry->path_variable) ||
        locate_program(plan, entry, earlier->directory, earlier->path_variable) ||
        earlier->elsewhere)
        return 0;
    return refuse_missing(plan, "program", entry->program.items[0], earlier->directory, error);
}

static char *read_program_file(const char *path, struct error *error)
{
    FILE *file = fopen(path, "re");
    char *text = allocate(PROGRAM_FILE_MAX + 1);
    size_t size = file ? fread(text, 1, PROGRAM_FILE_MAX + 1, file) : 0;
    int result = 0;
    if (!file || ferror(file))
        result = error_set_errno(error, "cannot read it");
    else if (size > PROGRAM_FILE_MAX)
        result = error_set(error, "it is larger than the limit of %d MiB", PROGRAM_FILE_MAX >> 20);
    else if (strlen(text) != size)
        result = error_set(error, "it is not a text file; save it as ASCII or UTF-8");
    if (file)
        fclose(file);
    if (result == 0)
        return text;
    free(text);
    return NULL;
}

static int load_program_file(const struct dialect *dialect, struct launch_entry *entry,
                             struct error *error)
{
    char *text = read_program_file(entry->file, error);
    entry->listed = allocate(sizeof *entry->listed);
    int result = text ? program_file_parse(entry->listed, dialect, text, error) : -1;
    free(text);
    return result;
}

static int check_list(struct launch_plan *plan, struct launch_list *list,
                      struct surroundings earlier, struct error *error)
{
    for (size_t i = 0; i < list->count; i++) {
        struct launch_entry *entry = &list->entries[i];
        earlier = (struct surroundings){
            entry->directory ? entry->directory : earlier.directory,
            entry->path_variable ? entry->path_variable : earlier.path_variable,
            entry->elsewhere || earlier.elsewhere,
        };
        if (entry->program.count && check_program(plan, entry, &earlier, error) < 0)
            return -1;
        if (entry->file && (load_program_file(plan->dialect, entry, error) < 0 ||
                            check_list(plan, entry->listed, earlier, error) < 0))
            return error_add_context(error, "%s %s", entry->file_option, entry->file);
    }
    return 0;
}

static int refuse_mpich1(struct launch_plan *plan, char *const *command, struct error *error)
{
    for (char *const *word = command; *word; word++)
        plan->is_left_to_launcher |= is_hook_option(*word);
    return error_set(error,
                     "%s is MPICH-1's, which is traced through its hook: copy our "
                     "mpirun_dbg.lanltrace beside it, and run: %s -dbg=lanltrace ...",
                     command[0], command[0]);
}

static int parse_words(struct launch_plan *plan, const char *path, char *const *command,
                       size_t count, struct error *error)
{
    const char *subcommand = plan->dialect->subcommand;
    if (plan->dialect == &mpich1_dialect)
        return refuse_mpich1(plan, command, error);
    if (subcommand && (count < 2 || strcmp(command[1], subcommand) != 0)) {
        plan->is_left_to_launcher = true;
        return error_set(
            error,
            "of the commands of %s, only `%s %s` can be traced, because it waits for its job",
            command[0], command[0], subcommand);
    }
    size_t skipped = subcommand ? 2 : 1;
    if (launch_list_parse(&plan->list, plan->dialect, command + skipped, count - skipped, error) <
        0)
        return -1;
    if (plan->dialect->traits & DIALECT_RUNS_PYTHON && plan->list.count)
        return python_script_add_interpreter(plan->list.entries, path, error);
    return 0;
}

static int parse_launcher_line(struct launch_plan *plan, char *const *command, size_t count,
                               struct error *error)
{
    char *path = path_find_program(command[0], NULL, "");
    plan->is_left_to_launcher = !path;
    if (!path)
        return refuse_missing(plan, "launcher", command[0], "", error);
    plan->launcher = command[0];
    plan->dialect = identify_launcher(path);
    int result = parse_words(plan, path, command, count, error);
    free(path);
    return result;
}

int launch_plan_init(struct launch_plan *plan, char *const *command, bool has_launcher,
                     struct error *error)
{
    *plan = (struct launch_plan){0};
    size_t count = 1;
    while (command[count])
        count++;
    int result = has_launcher ? parse_launcher_line(plan, command, count, error)
                              : launch_list_parse_entry(&plan->list, NULL, command, count, error);
    if (result < 0 ||
        check_list(plan, &plan->list, (struct surroundings){.directory = ""}, error) < 0)
        return -1;
    if (!plan->first_program && plan->list.count && plan->list.entries[0].file)
        return error_set(error, "%s %s lists no program", plan->list.entries[0].file_option,
                         plan->list.entries[0].file);
    plan->is_left_to_launcher = !plan->first_program;
    if (!plan->first_program)
        return error_set(error, "the command names no program to trace; add one after the "
                                "launcher's options");
    return 0;
}

int launch_plan_ranks(const struct launch_plan *plan)
{
    long sum = 0;
    for (size_t i = 0; i < plan->list.count; i++) {
        const struct launch_entry *entry = &plan->list.entries[i];
        if (entry->listed || entry->ranks <= 0 || entry->ranks > INT32_MAX - sum)
            return 0;
        sum += entry->ranks;
    }
    return (int)sum;
}

void launch_plan_release(struct launch_plan *plan)
{
    launch_list_release(&plan->list);
}
