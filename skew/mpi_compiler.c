#include "skew/mpi_compiler.h"

#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/paths.h"

enum {
    MAX_LINKS = 40
};

/* A name that starts so comes with an MPI. Where several MPIs share a directory, the compiler's
 * name ends as the launcher's does, unless `ending` says otherwise. */
static const struct {
    const char *start, *ending;
} mpi_launchers[] = {
    {"mpiexec.hydra", ".mpich"}, {"orterun", ".openmpi"}, {"prterun", ".openmpi"},
    {"mpiexec", NULL},           {"mpirun", NULL},
};

static char *compiler_beside(const char *launcher, bool with_ending)
{
    const char *name = basename(launcher);
    for (size_t i = 0; i < COUNT_OF(mpi_launchers); i++) {
        size_t length = strlen(mpi_launchers[i].start);
        if (strncmp(name, mpi_launchers[i].start, length) != 0)
            continue;
        const char *ending = mpi_launchers[i].ending ? mpi_launchers[i].ending : name + length;
        if (with_ending && !*ending)
            return NULL;
        char *path = format_string("%.*smpicc%s", (int)(name - launcher), launcher,
                                   with_ending ? ending : "");
        if (access(path, X_OK) == 0)
            return path;
        free(path);
        return NULL;
    }
    return NULL;
}

/* The far end of a chain of links says most about which MPI this is. */
static char *compiler_along_links(const char *launcher, bool with_ending)
{
    char *path = copy_string(launcher), *found = NULL;
    for (int links = 0; links < MAX_LINKS; links++) {
        char *beside = compiler_beside(path, with_ending);
        if (beside) {
            free(found);
            found = beside;
        }
        char target[PATH_MAX] = "";
        if (readlink(path, target, sizeof target - 1) < 0)
            break;
        int kept = *target == '/' ? 0 : basename(path) - path;
        char *next = format_string("%.*s%s", kept, path, target);
        free(path);
        path = next;
    }
    free(path);
    return found;
}

char *mpi_compiler_for(const char *launcher)
{
    /* Endings first: Debian's plain mpicc may be the other MPI's. */
    char *compiler = compiler_along_links(launcher, true);
    if (!compiler)
        compiler = compiler_along_links(launcher, false);
    return compiler ? compiler : path_find_program("mpicc", NULL, "");
}
