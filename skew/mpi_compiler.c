#include "skew/mpi_compiler.h"

#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/base/paths.h"
#include "common/elf/elf_file.h"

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

/* srun starts the programs of any MPI. Where several are on PATH, the program's libraries tell. */
static char *compiler_of_program(const char *program)
{
    static const struct {
        const char *library, *compiler;
    } marks[] = {{"libmpich*", "mpicc.mpich"},
                 {"libmpi.so.40", "mpicc.openmpi"},
                 {"libmpi_*.so.40", "mpicc.openmpi"}};
    char *path = path_find_program(program, NULL, ""), *compiler = NULL;
    Elf *elf = elf_file_open(path ? path : program);
    for (size_t i = 0; elf && !compiler && i < COUNT_OF(marks); i++)
        if (elf_file_needs(elf, marks[i].library))
            compiler = path_find_program(marks[i].compiler, NULL, "");
    elf_end(elf);
    free(path);
    return compiler;
}

char *mpi_compiler_for(const char *launcher, const char *program)
{
    /* Endings first: Debian's plain mpicc may be the other MPI's. */
    char *compiler = compiler_along_links(launcher, true);
    if (!compiler)
        compiler = compiler_along_links(launcher, false);
    if (!compiler && program)
        compiler = compiler_of_program(program);
    return compiler ? compiler : path_find_program("mpicc", NULL, "");
}
