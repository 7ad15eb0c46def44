#include "reports/run/mpi_files.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "common/memory.h"

static const char *const patterns[] = {
    /* Open MPI and its runtimes. Their session directories follow TMPDIR. */
    "*/vader_segment.*", "*/sm_segment.*", "/dev/shm/open_mpi.*", "/dev/shm/osc_*",
    "*/ompi.*/pid.*", "*/ompi.*/jf.*", "*/ompi.[0-9]*/*", "*/prte.*/*", "*/prterun.*/*",
    "*/pmix_dstor_*", "*/pmix.[0-9]*", "*/spmix_appdir_*",
    /* MPICH and Intel MPI */
    "*/mpich_shar_tmp*", "/dev/shm/mpich_*", "/dev/shm/Intel_MPI_*",
    /* The transports under them. UCX's peers open its segments through /proc. */
    "/dev/shm/ucx_shm_*", "/proc/[0-9]*/fd/[0-9]*", "/dev/shm/psm*_shm*", "/dev/shm/fi_shm_*",
    "/dev/infiniband/*", "/dev/hfi1*", "/dev/cxi*", "/dev/xpmem", "/dev/knem"};

bool path_belongs_to_mpi(struct text path)
{
    char *name = copy_bytes(path.data, path.size);
    bool found = false;
    for (size_t i = 0; !found && i < COUNT_OF(patterns); i++)
        found = fnmatch(patterns[i], name, 0) == 0;
    free(name);
    return found;
}
