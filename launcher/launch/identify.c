#include "launcher/launch/identify.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/base/shell_quote.h"

struct clue {
    const char *pattern;
    const struct dialect *dialect;
};

static const struct clue names[] = {
    {"srun", &srun_dialect},
    {"aprun", &aprun_dialect},
    {"orterun", &open_mpi4_dialect},
    {"prterun", &open_mpi5_dialect},
    {"prun", &prun_dialect},
    {"flux", &flux_dialect},
    {"torchrun", &torchrun_dialect},
    {"ibrun", &ibrun_dialect},
    {"mpirun_rsh", &mpirun_rsh_dialect},
    {"mpiexec.hydra", &hydra_dialect},
    {"mpirun_dbg.*", &mpich1_hook_dialect},
    {"mpirun*", &standard_dialect}, /* until more is known */
    {"mpiexec*", &standard_dialect},
    {"oshrun", &standard_dialect},
    {0},
};

static const struct clue versions[] = {
    {"*(Open MPI) [1-4].*", &open_mpi4_dialect},
    {"*(OpenRTE)*", &open_mpi4_dialect},
    {"*(Open MPI)*", &open_mpi5_dialect},
    {"*HYDRA*", &hydra_dialect},
    {"*Intel(R) MPI*", &hydra_dialect},
    {"mpiexec version * revision *", &pals_dialect},
    {0},
};

static const struct dialect *match(const struct clue *clues, const char *text)
{
    while (clues->pattern && fnmatch(clues->pattern, text, 0) != 0)
        clues++;
    return clues->dialect;
}

bool is_launcher_name(const char *word)
{
    return match(names, basename(word)) != NULL;
}

static const struct dialect *ask_version(const char *path)
{
    char *quoted = shell_quote(path), answer[1024] = "";
    char *command = format_string("timeout -s KILL 20 %s --version </dev/null 2>&1", quoted);
    FILE *output = popen(command, "re");
    if (output) {
        answer[fread(answer, 1, sizeof answer - 1, output)] = '\0';
        pclose(output);
    }
    free(command);
    free(quoted);
    const struct dialect *dialect = match(versions, answer);
    return dialect ? dialect : &standard_dialect;
}

/* By the name, place and neighbours of the file that the launcher links to. May return NULL. */
static const struct dialect *look_at_file(const char *target)
{
    const struct dialect *dialect = match(names, basename(target));
    if (dialect != &standard_dialect)
        return dialect;
    if (fnmatch("*/pals/*/bin/*", target, 0) == 0)
        return &pals_dialect;
    char *script = format_string("%.*smpirun.args", (int)(basename(target) - target), target);
    dialect = access(script, F_OK) == 0 ? &mpich1_dialect : NULL;
    free(script);
    return dialect;
}

const struct dialect *identify_launcher(const char *path)
{
    const struct dialect *dialect = match(names, basename(path));
    if (dialect && dialect != &standard_dialect)
        return dialect;
    char *target = realpath(path, NULL);
    dialect = target ? look_at_file(target) : NULL;
    free(target);
    return dialect ? dialect : ask_version(path);
}
