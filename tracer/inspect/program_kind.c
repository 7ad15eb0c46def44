#include "tracer/inspect/program_kind.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/memory.h"
#include "common/launch/proc.h"
#include "tracer/inspect/mappings.h"

bool process_uses_mpi(pid_t pid)
{
    struct mappings mappings = mappings_read(pid, "maps");
    bool found = false;
    for (size_t i = 0; i < mappings.count && !found; i++)
        found = strstr(mappings.regions[i].path, "/libmpi");
    mappings_release(&mappings);
    return found;
}

bool process_is_starter(pid_t pid)
{
    static const char *const starters[] = {
        "sh",           "bash",
        "dash",         "zsh",
        "ksh",          "csh",
        "tcsh",         "time",
        "timeout",      /* Apptainer and Singularity */ "starter",
        "starter-suid", "apptainer",
        "singularity"};
    char path[PROC_PATH_SIZE];
    char *program = proc_link(proc_path(path, pid, "exe"));
    bool found = false;
    for (size_t i = 0; program && i < COUNT_OF(starters); i++)
        found |= strcmp(basename(program), starters[i]) == 0;
    free(program);
    return found;
}
