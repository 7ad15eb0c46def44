/* usage: to_self COUNT
 * One rank sends itself so many messages, by four calls each. */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1, word = 0;
    for (long i = 0; i < count; i++) {
        MPI_Request requests[2];
        MPI_Status statuses[2];
        int is_done;
        MPI_Irecv(&word, 1, MPI_LONG, 0, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Test(&requests[0], &is_done, statuses);
        MPI_Isend(&i, 1, MPI_LONG, 0, 0, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, statuses);
    }
    MPI_Finalize();
    return word != count - 1;
}
