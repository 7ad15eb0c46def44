/* Stands in for an MPI that cannot be had. With OBJECTS it is the library that has only Open MPI's
 * objects, as version 6 has one; with CALLER, a program; and otherwise the functions. */
#include <stddef.h>

int MPI_Init(int *argc, char ***argv);
int MPI_Send(const void *buffer, int count, void *type, int peer, int tag, void *comm);
void *PMPI_Comm_f2c(int number);

#if defined OBJECTS
char ompi_mpi_comm_world;
#elif defined CALLER
int main(void)
{
    static char type;
    MPI_Init(NULL, NULL);
    return MPI_Send("", 3, &type, 0, 9, PMPI_Comm_f2c(0));
}
#else
static char handles[8];

#define FUNCTION(name, parameters, value)                                                          \
    int PMPI_##name parameters;                                                                    \
    int PMPI_##name parameters                                                                     \
    {                                                                                              \
        return (value), 0;                                                                         \
    }                                                                                              \
    int MPI_##name parameters __attribute__((alias("PMPI_" #name)));

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter) */
FUNCTION(Init, (int *argc, char ***argv), (void)0)
FUNCTION(Send, (const void *buffer, int count, void *type, int peer, int tag, void *comm), (void)0)
FUNCTION(Comm_group, (void *comm, void **group), *group = comm)
FUNCTION(Comm_remote_group, (void *comm, void **group), *group = comm)
FUNCTION(Comm_test_inter, (void *comm, int *flag), *flag = 0)
FUNCTION(Group_free, (void **group), *group = NULL)
FUNCTION(Group_size, (void *group, int *size), *size = 1)
FUNCTION(Group_translate_ranks, (void *from, int count, int *ranks, void *to, int *out), *out = 0)
FUNCTION(Type_size_x, (void *type, long *size), *size = 4)
/* NOLINTEND(misc-unused-parameters,readability-non-const-parameter) */

void *PMPI_Comm_f2c(int number)
{
    return &handles[number];
}

void *PMPI_Type_f2c(int number);
void *PMPI_Type_f2c(int number)
{
    return &handles[4 + number];
}
#endif
