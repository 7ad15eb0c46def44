#include "launcher/identify.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/shell_quote.h"

struct clue {
    const char *pattern;
    const struct dialect *dialect;
};

static const struct clue names[] = {
    {"srun", &srun_dialect},
    {"aprun", &aprun_dialect},
    {"orterun", &open_mpi4_dialect},
    {"prterun", &open_mpi5_dialect},
    {"mpiexec.hydra", &hydra_dialect},
    {"mpirun*", &standard_dialect}, /* until more is known */
    {"mpiexec*", &standard_dialect},
    {"oshrun", &standard_dialect},
    {0},
};

static const struct clue versions[] = {
    {"*(Open MPI) [1-4].*", &open_mpi4_dialect}, {"*(OpenRTE)*", &open_mpi4_dialect},
    {"*(Open MPI)*", &open_mpi5_dialect},        {"*HYDRA*", &hydra_dialect},
    {"*Intel(R) MPI*", &hydra_dialect},          {0},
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

const struct dialect *identify_launcher(const char *path)
{
    const struct dialect *dialect = match(names, basename(path));
    if (dialect && dialect != &standard_dialect)
        return dialect;
    char *target = realpath(path, NULL);
    dialect = target ? match(names, basename(target)) : NULL;
    free(target);
    return dialect && dialect != &standard_dialect ? dialect : ask_version(path);
}
