/* A profiler to preload under either MPI. It adds the name of each program that it sees to the file
 * `profiled`. Like Darshan it also takes PMPI_Init, and there heeds DARSHAN_DISABLE. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int MPI_Init(int *argc, char ***argv);
int PMPI_Init(int *argc, char ***argv);

static void note_program(void)
{
    int fd = open("profiled", O_WRONLY | O_CREAT | O_APPEND, 0600);
    dprintf(fd, "%s\n", program_invocation_short_name);
    close(fd);
}

static int start_mpi(int *argc, char ***argv)
{
    int (*real)(int *, char ***) = dlsym(RTLD_NEXT, "PMPI_Init");
    return real(argc, argv);
}

int MPI_Init(int *argc, char ***argv)
{
    note_program();
    return start_mpi(argc, argv);
}

int PMPI_Init(int *argc, char ***argv)
{
    if (!getenv("DARSHAN_DISABLE"))
        note_program();
    return start_mpi(argc, argv);
}
