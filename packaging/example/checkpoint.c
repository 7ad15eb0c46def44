/* The job that `packaging/quickstart example` traces: all ranks write blocks into one file. */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    BLOCK_SIZE = 64 * 1024,
    BLOCKS_PER_RANK = 2,
};

static void require(int condition)
{
    if (!condition) {
        perror("checkpoint.dat");
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    static char block[BLOCK_SIZE];
    memset(block, 'a' + rank % 26, sizeof block);
    int file = open("checkpoint.dat", O_WRONLY | O_CREAT, 0644);
    require(file >= 0);
    for (off_t i = 0; i < BLOCKS_PER_RANK; i++)
        require(pwrite(file, block, BLOCK_SIZE, (i * ranks + rank) * BLOCK_SIZE) == BLOCK_SIZE);
    require(close(file) == 0);

    printf("rank %d of %d wrote %d bytes\n", rank, ranks, BLOCKS_PER_RANK * BLOCK_SIZE);
    MPI_Finalize();
    return 0;
}
