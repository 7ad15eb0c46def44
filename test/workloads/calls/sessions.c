/* MPI without MPI_Init. A message goes through a second session after the first has ended. */
#include <mpi.h>

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
int main(void)
{
    MPI_Session first, second;
    MPI_Group group;
    MPI_Comm comm;
    int rank, values[5] = {0};
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &first);
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &second);
    MPI_Group_from_session_pset(second, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Session_finalize(&first);
    MPI_Comm_rank(comm, &rank);
    if (rank == 0)
        MPI_Send(values, 3, MPI_INT, 1, 9, comm);
    else
        MPI_Recv(values, 5, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    return MPI_Session_finalize(&second);
}
#endif
