/* spawner [hang]: spawns two workers. Every rank writes 1 byte, and a worker 2, at its rank's place
 * in its world's file. With "hang", the workers then wait for each other. */
#include <mpi.h>

#include "test/workloads/scenario.h"

int main(int argc, char **argv)
{
    MPI_Comm parent, workers;
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_get_parent(&parent);
    bool is_worker = parent != MPI_COMM_NULL;
    int fd = open(is_worker ? "workers" : "parents", O_WRONLY | O_CREAT, 0644);
    CHECK(pwrite(fd, "ab", 1 + is_worker, 2L * rank) == 1 + is_worker);
    if (!is_worker)
        MPI_Comm_spawn(argv[0], argv + 1, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &workers,
                       MPI_ERRCODES_IGNORE);
    if (is_worker && argc > 1)
        MPI_Recv(NULL, 0, MPI_INT, 1 - rank, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* line:stuck */
    MPI_Barrier(is_worker ? parent : workers); /* line:barrier */
    MPI_Comm_disconnect(is_worker ? &parent : &workers);
    return MPI_Finalize();
}
