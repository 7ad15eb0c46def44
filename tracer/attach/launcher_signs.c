#include "tracer/attach/launcher_signs.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/base/paths.h"
#include "common/base/whole_file.h"
#include "common/launch/proc.h"
#include "common/wire/attach_protocol.h"

#define OPEN_MPI_ADDRESSES "orte_hnp_uri", "prte_hnp_uri"
#define AGENT_SETTINGS "plm_rsh_agent plm_ssh_agent orte_rsh_agent"

/* What follows the first word that holds one of the names, in that word or else the next. */
static const char *find_setting(char *const *words, const char *const *names)
{
    for (; *words; words++) {
        for (const char *const *name = names; *name; name++) {
            const char *at = strstr(*words, *name);
            if (at)
                return at[strlen(*name)] || !words[1] ? at + strlen(*name) : words[1];
        }
    }
    return NULL;
}

static bool names_daemon(const char *word)
{
    char *copy = copy_string(word), *rest = copy, *part;
    while ((part = strsep(&rest, " \"';")) && !is_daemon_name(basename(part)))
        continue;
    bool found = part;
    free(copy);
    return found;
}

/* Open MPI's daemon may be started under any name, but its options follow that name. */
static char *const *find_renamed_daemon(char *const *command)
{
    if (!find_setting(command, (const char *[]){OPEN_MPI_ADDRESSES, NULL}))
        return NULL;
    for (; command[1]; command++)
        if (name_is_among(command[1], "-mca --mca --prtemca"))
            return command;
    return NULL;
}

/* Or NULL. The daemon's words may still be one string for a remote shell, with quotes in it. */
static char *const *find_daemon(char *const *command)
{
    char *const *renamed = find_renamed_daemon(command);
    while (*command && command != renamed && !names_daemon(*command))
        command++;
    return *command ? command : NULL;
}

char *daemon_address(char *const *command)
{
    char *const *daemon = find_daemon(command);
    const char *at =
        daemon ? find_setting(daemon, (const char *[]){OPEN_MPI_ADDRESSES, "--control-port", NULL})
               : NULL;
    at = at ? at + strspn(at, " \"'") : NULL;
    return at ? copy_bytes(at, strcspn(at, " \"'")) : NULL;
}

static const char *agent_option(char *const *command)
{
    for (; *command; command++)
        if (name_is_among(*command, AGENT_SETTINGS))
            return command[1];
    return NULL;
}

/* Cuts the names off the entries. */
static const char *agent_variable(char **environment)
{
    for (; *environment; environment++) {
        char *value = *environment, *name = strsep(&value, "=");
        bool is_setting = strncmp(name, "OMPI_MCA_", 9) == 0 || strncmp(name, "PRTE_MCA_", 9) == 0;
        if (is_setting && name_is_among(name + 9, AGENT_SETTINGS))
            return value;
    }
    return NULL;
}

char *launcher_agent(pid_t launcher)
{
    char **command = process_strings(launcher, "cmdline");
    char **environment = process_strings(launcher, "environ");
    const char *at = agent_option(command);
    at = at ? at : agent_variable(environment);
    at = at && strcspn(at, ":") > strspn(at, " ") ? at : "ssh -x";
    char *agent = copy_bytes(at, strcspn(at, ":")); /* the first of a list */
    free(command);
    free(environment);
    return agent;
}

static bool is_host_name(const char *word)
{
    if (!*word || *word == '-')
        return false;
    while (isalnum((unsigned char)*word) || (*word && strchr("._-@:%", *word)))
        word++;
    return !*word;
}

/* Launchers put the host between the agent's words, whatever those are, and the daemon's. */
size_t agent_host_index(char *const *command)
{
    char *const *daemon = find_daemon(command);
    return daemon && daemon - command > 1 && is_host_name(daemon[-1]) ? daemon - command - 1 : 0;
}

/* The tracer has unescaped its values in place, which can leave stray words between them. */
static const char *output_option(char *const *command)
{
    const char *directory = "lanltrace-run";
    for (; *command && strcmp(*command, "--") != 0; command++) {
        if (command[1] && name_is_among(*command, "-o --output"))
            directory = command[1];
        else if (strncmp(*command, "--output=", 9) == 0)
            directory = *command + 9;
        else if (strncmp(*command, "-o", 2) == 0)
            directory = *command + 2;
    }
    return directory;
}

char *traced_run_directory(pid_t pid)
{
    char path[PROC_PATH_SIZE];
    char *status = read_whole_file(proc_path(path, pid, "status"), &(size_t){0});
    pid_t tracer = status ? (pid_t)proc_field(status, "\nTracerPid:", 10) : 0;
    free(status);
    if (!tracer)
        return NULL;
    char **command = process_strings(tracer, "cmdline");
    char *directory = proc_link(proc_path(path, tracer, "cwd")), *run = NULL;
    if (directory && command[0] && command[1] &&
        strcmp(basename(command[0]), "lanltrace-tracer") == 0 &&
        strcmp(command[1], ATTACH_OPTION) != 0)
        run = path_join(directory, output_option(command));
    free(directory);
    free(command);
    return run;
}
