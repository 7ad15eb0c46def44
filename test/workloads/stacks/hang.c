/* Rank 1 waits to read the FIFO "gate", and the others wait for it in a barrier. */
#include <mpi.h>

#include "test/workloads/scenario.h"

static void read_input(void)
{
    char byte;
    CHECK(read(open("gate", O_RDWR), &byte, 1) == 1); /* line:read */
}

static void exchange(int rank)
{
    if (rank == 1)
        read_input();            /* line:input */
    MPI_Barrier(MPI_COMM_WORLD); /* line:barrier */
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    exchange(rank); /* line:exchange */
    MPI_Finalize();
    return 0;
}
