#include "common/launch/rank.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"

/* Innermost launcher first: under `salloc mpirun`, every rank inherits SLURM_PROCID=0. */
static const struct {
    const char *number, *count;
} launcher_variables[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"PMI_ID", "PMI_SIZE"},
    {"PALS_RANKID", "PMI_SIZE"},
    {"ALPS_APP_PE", "PMI_SIZE"},
    {"SLURM_PROCID", "SLURM_NTASKS"},
};

/* Returns the entry, or NULL. */
static const char *read_number(char *const *environment, const char *name, uint32_t *number)
{
    size_t length = strlen(name);
    for (; *environment; environment++) {
        if (strncmp(*environment, name, length) != 0 || (*environment)[length] != '=')
            continue;
        char *digits = *environment + length + 1, *end;
        unsigned long value = strtoul(digits, &end, 10);
        if (!isdigit((unsigned char)*digits) || *end || value > INT32_MAX)
            return NULL;
        *number = value;
        return *environment;
    }
    return NULL;
}

struct rank rank_from_environment(char *const *environment)
{
    for (size_t i = 0; i < COUNT_OF(launcher_variables); i++) {
        struct rank rank;
        if (!read_number(environment, launcher_variables[i].number, &rank.number))
            continue;
        if (!read_number(environment, launcher_variables[i].count, &rank.count) ||
            rank.count <= rank.number)
            rank.count = 0;
        return rank;
    }
    return (struct rank){.number = 0, .count = 1};
}

const char *rank_variable(char *const *environment)
{
    const char *entry = NULL;
    for (size_t i = 0; !entry && i < COUNT_OF(launcher_variables); i++)
        entry = read_number(environment, launcher_variables[i].number, &(uint32_t){0});
    return entry;
}
