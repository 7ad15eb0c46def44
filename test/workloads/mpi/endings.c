/* endings HOW: rank 1 ends the job in that way, while the others wait for it. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void end_job(const char *how)
{
    if (!strcmp(how, "missing") && !fopen("mesh.in", "r"))
        exit(3); /* line:missing */
    if (!strcmp(how, "quiet"))
        exit(0); /* line:quiet */
    if (!strcmp(how, "killed"))
        kill(getpid(), SIGKILL); /* line:killed */
    if (!strcmp(how, "stuck")) {
        int word;
        MPI_Recv(&word, 1, MPI_INT, 0, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* line:stuck */
    }
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1)
        end_job(argv[1]);
    MPI_Barrier(MPI_COMM_WORLD); /* line:others */
    return MPI_Finalize();
}
