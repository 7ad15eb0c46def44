#include "launcher/launch/spawn_agent.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/buffer.h"
#include "common/base/memory.h"
#include "common/base/paths.h"

static bool names_agent(const char *text)
{
    return strstr(text, "fork_agent") || strstr(text, "exec_agent") || strstr(text, "exec-agent");
}

static bool file_sets_agent(const char *directory, const char *name)
{
    char *path = path_join(directory ? directory : "/", name), *line = NULL;
    FILE *file = fopen(path, "re");
    bool found = false;
    for (size_t room = 0; file && !found && getline(&line, &room, file) > 0;)
        found = line[strspn(line, " \t")] != '#' && names_agent(line);
    if (file)
        fclose(file);
    free(line);
    free(path);
    return found;
}

static bool settings_have_agent(const char *launcher)
{
    static const char *const of_user[] = {".openmpi/mca-params.conf", ".prte/mca-params.conf"};
    static const char *const of_site[] = {"../etc/openmpi-mca-params.conf",
                                          "../etc/prte-mca-params.conf",
                                          "../../etc/openmpi/openmpi-mca-params.conf"};
    char *path = path_find_program(launcher, NULL, "");
    char *real = path ? realpath(path, NULL) : NULL, *folder = real ? dirname(real) : NULL;
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(of_user); i++)
        found |= file_sets_agent(getenv("HOME"), of_user[i]);
    for (size_t i = 0; i < COUNT_OF(of_site); i++)
        found |= file_sets_agent(folder, of_site[i]);
    free(real);
    free(path);
    return found;
}

static bool options_have_agent(const struct launch_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        for (size_t k = 0; k < list->entries[i].options.count; k++)
            if (names_agent(list->entries[i].options.items[k]))
                return true;
    return false;
}

char *spawn_agent_of(const struct launch_plan *plan, char *const *tracer)
{
    const char *variable = plan->dialect ? plan->dialect->agent_variable : NULL;
    /* It is split at spaces, and a remote shell reads it. Only the tracer's path is not escaped. */
    if (!variable || getenv(variable) || strpbrk(tracer[0], " \t\n\"'\\$`") ||
        options_have_agent(&plan->list) || settings_have_agent(plan->launcher))
        return NULL;
    struct buffer agent = {0};
    for (char *const *word = tracer; *word; word++)
        put_format(&agent, "%s ", *word);
    put_string(&agent, "--as-agent --");
    return buffer_take_string(&agent);
}
