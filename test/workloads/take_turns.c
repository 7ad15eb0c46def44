/* take_turns FILE TURNS [die]: under an MPI launcher, rank N % SIZE writes byte N, a little after
 * it sees byte N - 1. With "die", the last writer then kills itself while the others wait.
 * It does not call MPI, because Debian's MPICH hangs in MPI_Finalize across hosts. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static int number_from(const char *open_mpi, const char *hydra)
{
    const char *text = getenv(getenv(open_mpi) ? open_mpi : hydra);
    if (!text)
        exit(2);
    return atoi(text);
}

int main(int argc, char **argv)
{
    int rank = number_from("OMPI_COMM_WORLD_RANK", "PMI_RANK");
    int size = number_from("OMPI_COMM_WORLD_SIZE", "PMI_SIZE");
    int fd = argc < 3 ? -1 : open(argv[1], O_WRONLY | O_CREAT, 0600);
    if (fd < 0)
        return 2;
    int turns = atoi(argv[2]);
    for (int turn = rank; turn < turns; turn += size) {
        while (lseek(fd, 0, SEEK_END) < turn)
            usleep(10000);
        usleep(40000);
        if (pwrite(fd, "x", 1, turn) != 1)
            return 1;
    }
    if (argc > 3) {
        if (rank == (turns - 1) % size)
            raise(SIGKILL);
        pause();
    }
    return 0;
}
