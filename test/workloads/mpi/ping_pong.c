/* usage: ping_pong COUNT
 * Two ranks pass a word back and forth. A rank that yields as it waits does little but make calls.
 */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    long word = 0;
    for (long i = 0; i < 2 * count; i++) {
        if (i % 2 == rank)
            MPI_Send(&i, 1, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD);
        else
            MPI_Recv(&word, 1, MPI_LONG, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Finalize();
    return word != 2 * count - 1 - rank;
}
