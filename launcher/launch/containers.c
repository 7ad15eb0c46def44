#include "launcher/launch/containers.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/base/paths.h"
#include "common/launch/rank.h"

static bool forbids_setuid(const char *prefix, const char *runtime)
{
    const char *top = strcmp(prefix, "/usr") == 0 ? "" : prefix;
    char *path = format_string("%s/etc/%s/%s.conf", top, runtime, runtime), *line = NULL;
    FILE *file = fopen(path, "re");
    bool forbids = false;
    char value[4];
    for (size_t room = 0; file && getline(&line, &room, file) > 0;)
        if (sscanf(line, " allow setuid = %3s", value) == 1)
            forbids = strcasecmp(value, "no") == 0;
    if (file)
        fclose(file);
    free(line);
    free(path);
    return forbids;
}

static bool has_setuid_starter(const char *word)
{
    char *path = path_find_program(word, NULL, ""), *real = path ? realpath(path, NULL) : NULL;
    bool found = false;
    if (real) {
        const char *runtime = strstr(strrchr(real, '/'), "apptainer") ? "apptainer" : "singularity";
        const char *prefix = dirname(dirname(real));
        char *starter = format_string("%s/libexec/%s/bin/starter-suid", prefix, runtime);
        struct stat status;
        found = stat(starter, &status) == 0 && status.st_mode & S_ISUID &&
                !forbids_setuid(prefix, runtime);
        free(starter);
    }
    free(real);
    free(path);
    return found;
}

static bool asks_for_user_namespace(char *const *words)
{
    for (; *words; words++)
        if (name_is_among(*words, "-u --userns"))
            return true;
    return getenv("APPTAINER_USERNS") || getenv("SINGULARITY_USERNS");
}

static bool warn_of_starter(char *const *words)
{
    for (; words && *words; words++) {
        const char *slash = strrchr(*words, '/'), *name = slash ? slash + 1 : *words;
        if (name_is_among(name, "apptainer singularity") && geteuid() != 0 &&
            !asks_for_user_namespace(words) && has_setuid_starter(*words)) {
            tell_user("%s has a setuid starter, which cannot gain its privilege under a tracer, so "
                      "the job will probably fail; add --userns, as in: %s exec --userns IMAGE ...",
                      name, name);
            return true;
        }
    }
    return false;
}

static void warn_of_image(const char *tracer, const char *run_directory)
{
    char *folder = copy_string(tracer);
    tell_user("the tracer starts inside the container, so the job will probably fail unless %s and "
              "%s are mounted there at those paths, as by --container-mounts, and the image has "
              "the libraries that the tracer needs; see containers.md",
              dirname(folder), run_directory);
    free(folder);
}

void containers_warn(const struct launch_plan *plan, const char *tracer, const char *run_directory)
{
    bool has_image = false, has_warned = false;
    for (size_t i = 0; i < plan->list.count; i++) {
        const struct launch_entry *entry = &plan->list.entries[i];
        has_image |= entry->meanings & 1U << MEANS_CONTAINER;
        has_warned = has_warned || warn_of_starter(entry->program.items);
        for (size_t k = 0; entry->listed && k < entry->listed->count; k++)
            has_warned = has_warned || warn_of_starter(entry->listed->entries[k].program.items);
    }
    if (has_image)
        warn_of_image(tracer, run_directory);
}
