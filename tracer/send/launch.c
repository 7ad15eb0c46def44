#include "tracer/send/launch.h"

#include <nettle/base16.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/digest.h"
#include "common/base/memory.h"

enum {
    ID_BYTES = 8,
    /* Scripts may stand between Hydra's proxy and us. */
    ANCESTORS_SEARCHED = 8,
};

/* Innermost launcher first, as for the rank. The first variable of `name` must be set. */
static const struct launcher {
    const char *sign; /* is set under this launcher */
    const char *name[2];
    const char *ranks_here;
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK",
     {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"},
     "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"MPI_LOCALNRANKS", {NULL, NULL}, "MPI_LOCALNRANKS"}, /* Hydra, which has no such variable */
    {"PALS_RANKID", {"PALS_APID", NULL}, "PALS_LOCAL_SIZE"},
    {"ALPS_APP_PE", {"ALPS_APP_ID", NULL}, NULL},
    {"SLURM_PROCID", {"SLURM_STEP_ID", "SLURM_JOB_ID"}, NULL},
};

static const char *value_of(const char *variable)
{
    const char *value = variable ? getenv(variable) : NULL;
    return value ? value : "";
}

static const struct launcher *find_launcher(void)
{
    for (size_t i = 0; i < COUNT_OF(launchers); i++)
        if (getenv(launchers[i].sign))
            return &launchers[i];
    return NULL;
}

static FILE *open_proc(pid_t pid, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return fopen(path, "re");
}

static pid_t parent_of(pid_t pid)
{
    FILE *status = open_proc(pid, "status");
    if (!status)
        return 0;
    pid_t parent = 0;
    for (char line[256]; !parent && fgets(line, sizeof line, status);)
        if (strncmp(line, "PPid:", 5) == 0)
            parent = atoi(line + 5);
    fclose(status);
    return parent;
}

static char *word_after(pid_t pid, const char *option)
{
    FILE *words = open_proc(pid, "cmdline");
    if (!words)
        return NULL;
    char *word = NULL, *found = NULL;
    size_t capacity = 0;
    for (bool next = false; !found && getdelim(&word, &capacity, '\0', words) > 0;) {
        found = next ? copy_string(word) : NULL;
        next = strcmp(word, option) == 0;
    }
    free(word);
    fclose(words);
    return found;
}

static bool is_hydra_proxy(pid_t pid)
{
    char *id = word_after(pid, "--proxy-id");
    bool found = id;
    free(id);
    return found;
}

/* Every host's proxy is told the same host and port at which to reach mpiexec. A user's script
 * may have an option of that name too. */
static char *hydra_control_port(void)
{
    char *port = NULL;
    pid_t pid = getppid();
    for (int i = 0; !port && pid > 0 && i < ANCESTORS_SEARCHED; i++, pid = parent_of(pid))
        port = is_hydra_proxy(pid) ? word_after(pid, "--control-port") : NULL;
    return port;
}

static char *launch_name(const struct launcher *launcher)
{
    if (!launcher->name[0])
        return hydra_control_port();
    if (!*value_of(launcher->name[0]))
        return NULL;
    return format_string("%s %s", value_of(launcher->name[0]), value_of(launcher->name[1]));
}

bool launch_id(char id[JOB_ID_SIZE])
{
    const struct launcher *launcher = find_launcher();
    char *name = launcher ? launch_name(launcher) : NULL;
    if (!name)
        return false;
    struct sha256_ctx hash;
    struct digest digest;
    sha256_init(&hash);
    sha256_update(&hash, strlen(name), (const uint8_t *)name);
    TAKE_DIGEST(sha256_digest, &hash, &digest);
    base16_encode_update(id, ID_BYTES, digest.bytes);
    id[2 * ID_BYTES] = '\0';
    free(name);
    return true;
}

bool launch_is_on_one_host(uint32_t ranks)
{
    const struct launcher *launcher = find_launcher();
    if (ranks == 1)
        return true;
    if (!launcher)
        return false;
    if (strcmp(launcher->sign, "SLURM_PROCID") == 0)
        return strcmp(value_of("SLURM_STEP_NUM_NODES"), "1") == 0;
    return ranks && strtoul(value_of(launcher->ranks_here), NULL, 10) == ranks;
}
