#include "common/launch/rank.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

const struct rank_family rank_families[] = {
    {"RANK",
     {"WORLD_SIZE"},
     .sign = "TORCHELASTIC_RUN_ID",
     .daemons = "pt_elastic torchrun",
     .names = {"TORCHELASTIC_RUN_ID", "MASTER_PORT"},
     .ranks_here = "LOCAL_WORLD_SIZE",
     .restarts = "TORCHELASTIC_RESTART_COUNT"},
    {"OMPI_COMM_WORLD_RANK",
     {"OMPI_COMM_WORLD_SIZE"},
     .daemons = "orted orterun prted prterun prte",
     .names = {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"},
     .ranks_here = "OMPI_COMM_WORLD_LOCAL_SIZE",
     .spawned = "OMPI_PARENT_PORT"},
    {"FLUX_TASK_RANK",
     {"FLUX_JOB_SIZE"},
     .daemons = "flux-shell",
     .names = {"FLUX_JOB_ID", "FLUX_JOB_ID_PATH"},
     .hosts = "FLUX_JOB_NNODES"},
    {"MV2_COMM_WORLD_RANK",
     {"MV2_COMM_WORLD_SIZE"},
     .daemons = "mpispawn",
     .names = {"MPIRUN_ID", "MPIRUN_HOST"},
     .ranks_here = "MV2_COMM_WORLD_LOCAL_SIZE"},
    /* These two set PMI_RANK as well, or PMI_ID, but not always PMI_SIZE. */
    {"PALS_RANKID",
     {"PMI_SIZE"},
     .daemons = "palsd",
     .names = {"PALS_APID"},
     .ranks_here = "PALS_LOCAL_SIZE"},
    {"ALPS_APP_PE", {"PMI_SIZE"}, .daemons = "apinit apshepherd", .names = {"ALPS_APP_ID"}},
    {"PMI_RANK",
     {"PMI_SIZE"},
     .daemons = "hydra_pmi_proxy",
     .ranks_here = "MPI_LOCALNRANKS",
     .spawned = "PMI_SPAWNED"},
    {"PMI_ID",
     {"PMI_SIZE"},
     .daemons = "hydra_pmi_proxy",
     .ranks_here = "MPI_LOCALNRANKS",
     .spawned = "PMI_SPAWNED"},
    /* Under `srun -E`, SLURM_NTASKS is the allocation's. */
    {"SLURM_PROCID",
     {"SLURM_STEP_NUM_TASKS", "SLURM_NTASKS"},
     .daemons = "slurmstepd",
     .names = {"SLURM_STEP_ID", "SLURM_JOB_ID"},
     .hosts = "SLURM_STEP_NUM_NODES"},
    {"PMIX_RANK", .daemons = "prted prterun prte", .names = {"PMIX_NAMESPACE"},
     .spawned = "OMPI_PARENT_PORT"},
    {0},
};

const char *environment_value(char *const *environment, const char *name)
{
    for (size_t length = name ? strlen(name) : 0; name && *environment; environment++)
        if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=')
            return *environment + length + 1;
    return NULL;
}

static bool read_number(char *const *environment, const char *name, uint32_t *number)
{
    const char *digits = environment_value(environment, name);
    if (!digits || !isdigit((unsigned char)*digits))
        return false;
    char *end;
    unsigned long value = strtoul(digits, &end, 10);
    *number = value;
    return !*end && value <= INT32_MAX;
}

bool rank_of_family(const struct rank_family *family, char *const *environment, struct rank *rank)
{
    if (!read_number(environment, family->number, &rank->number) ||
        (family->sign && !environment_value(environment, family->sign)))
        return false;
    if (!(read_number(environment, family->counts[0], &rank->count) ||
          read_number(environment, family->counts[1], &rank->count)) ||
        rank->count <= rank->number)
        rank->count = 0;
    return true;
}

bool name_is_among(const char *name, const char *names)
{
    for (size_t length; names && (length = strcspn(names, " "));
         names += length + (names[length] == ' '))
        if (strlen(name) == length && strncmp(names, name, length) == 0)
            return true;
    return false;
}

bool is_daemon_name(const char *name)
{
    return name_is_among(name, "orted prted hydra_pmi_proxy");
}

bool is_launcher_process_name(const char *name)
{
    return strncmp(name, "mpirun", 6) == 0 || strncmp(name, "mpiexec", 7) == 0 ||
           name_is_among(name, "orterun prterun prte srun torchrun pt_elastic");
}
