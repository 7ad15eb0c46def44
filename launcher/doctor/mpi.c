/* Checks of the launcher and its MPI's compiler. No job is launched. */
#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/paths.h"
#include "launcher/doctor/checks.h"
#include "launcher/launch/identify.h"
#include "skew/probe_cache.h"

/* Its path, for the caller to free, or NULL. */
static char *find_launcher(const struct examination *examination)
{
    static const char *const usual[] = {"mpirun", "mpiexec", "srun", "aprun"};
    if (examination->launcher)
        return path_find_program(examination->launcher, NULL, "");
    char *path = NULL;
    for (size_t i = 0; !path && i < COUNT_OF(usual); i++)
        path = path_find_program(usual[i], NULL, "");
    return path;
}

static enum verdict judge_launcher(struct examination *examination, const char *path)
{
    const struct dialect *dialect = is_launcher_name(path) ? identify_launcher(path) : NULL;
    if (dialect == &mpich1_dialect)
        return CONCLUDE(examination, VERDICT_OK, "%s is MPICH-1: trace with its -dbg=lanltrace",
                        path);
    if (dialect && dialect != &standard_dialect)
        return CONCLUDE(examination, VERDICT_OK, "%s is %s", path, dialect->name);
    return CONCLUDE(examination, VERDICT_WARNING,
                    "%s is not a launcher whose options lanltrace knows\n"
                    "place the tracer by hand: LAUNCHER OPTIONS lanltrace-tracer -- PROGRAM",
                    path);
}

enum verdict examine_launcher(struct examination *examination)
{
    char *path = find_launcher(examination);
    enum verdict verdict;
    if (path)
        verdict = judge_launcher(examination, path);
    else if (examination->launcher)
        verdict =
            CONCLUDE(examination, VERDICT_PROBLEM,
                     "%s was not found\nload its module, or give its path", examination->launcher);
    else
        verdict = CONCLUDE(examination, VERDICT_WARNING,
                           "no mpirun, mpiexec, srun or aprun is on PATH, so only single programs "
                           "can be traced\nload your MPI's module, or install an MPI");
    free(path);
    return verdict;
}

enum verdict examine_compiler(struct examination *examination)
{
    char *launcher = find_launcher(examination);
    if (!launcher || !examination->scratch) {
        free(launcher);
        return CONCLUDE(examination, VERDICT_WARNING, "not tried; mend the above first");
    }
    char *log = path_join(examination->scratch, "compiler.log");
    struct cached_probe probe;
    struct error error;
    enum verdict verdict;
    if (cached_probe_open(&probe, launcher, NULL, &error) == 0 &&
        cached_probe_build(&probe, log, &error) == 0)
        verdict = CONCLUDE(examination, VERDICT_OK, "the clock probe is built, by %s",
                           probe.compiler ? probe.compiler : "hand");
    else
        verdict = CONCLUDE(examination, VERDICT_WARNING,
                           "cannot build the clock probe: %s\n"
                           "install or load the MPI's compiler, or trace with --no-skew",
                           error.text);
    cached_probe_release(&probe);
    free(log);
    free(launcher);
    return verdict;
}
