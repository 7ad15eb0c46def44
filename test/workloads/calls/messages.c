/* messages [abort]: two ranks make known MPI calls. The comments name lines for the tests. */
#include <mpi.h>
#include <stdio.h>

static int rank;
static double values[512];

static void exchange(void)
{
    for (int i = 0; i < 1000; i++) {
        if (rank == 0)
            MPI_Send(values, 3, MPI_DOUBLE, 1, 7, MPI_COMM_WORLD); /* line:send */
        else
            MPI_Recv(values, 9, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    }
    MPI_Request request;
    MPI_Irecv(values, 1, MPI_INT, !rank, 8, MPI_COMM_WORLD, &request);
    MPI_Send(&rank, 1, MPI_INT, !rank, 8, MPI_COMM_WORLD); /* line:reply */
    long tests = 0;
    for (int is_done = 0; !is_done || tests < 5000; tests++)
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE); /* line:test */
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    printf("%ld\n", tests);
}

static void gather(void)
{
    MPI_Comm reversed;
    MPI_Datatype triple;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPI_Type_contiguous(3, MPI_INT, &triple);
    MPI_Type_commit(&triple);
    MPI_Bcast(values, 2, triple, 1, reversed);
    MPI_Allreduce(MPI_IN_PLACE, values, 4, MPI_DOUBLE, MPI_SUM, reversed);
    MPI_Sendrecv(values, 1, MPI_DOUBLE, MPI_PROC_NULL, 1, values + 1, 1, MPI_DOUBLE, MPI_PROC_NULL,
                 2, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Type_free(&triple);
    MPI_Comm_free(&reversed);
}

static void store(void)
{
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    for (int i = 0; i < 5; i++)
        MPI_File_write_at(file, 4096L * (2 * i + rank), values, 512, MPI_DOUBLE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    exchange();
    gather();
    store();
    MPI_Barrier(MPI_COMM_WORLD);
    if (argc > 1 && rank == 1)
        MPI_Abort(MPI_COMM_WORLD, 7); /* line:abort */
    MPI_Finalize();
    return 0;
}
