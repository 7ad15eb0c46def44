/* Ranks that depend on each other: rank 0 makes a file for all, each writes a block of it and reads
 * its neighbour's, and then they write files of their own, one after another. */
#include <mpi.h>

#include "test/workloads/scenario.h"

enum {
    BLOCK = 10000
};

static char bytes[BLOCK];

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (rank == 0)
        close(create_file("shared"));
    MPI_Barrier(MPI_COMM_WORLD);
    int fd = open("shared", O_RDWR);
    CHECK(pwrite(fd, bytes, BLOCK, (off_t)rank * BLOCK) == BLOCK);
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK(pread(fd, bytes, BLOCK, (off_t)((rank + 1) % ranks) * BLOCK) == BLOCK && close(fd) == 0);

    /* From the last rank down, which is not the order in which a replay starts them. */
    if (rank < ranks - 1)
        MPI_Recv(NULL, 0, MPI_BYTE, rank + 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    char name[32];
    snprintf(name, sizeof name, "own.%d", rank);
    fd = create_file(name);
    for (int i = 0; i < 200; i++)
        CHECK(write(fd, bytes, BLOCK) == BLOCK);
    close(fd);
    if (rank > 0)
        MPI_Send(NULL, 0, MPI_BYTE, rank - 1, 0, MPI_COMM_WORLD);
    return MPI_Finalize();
}
