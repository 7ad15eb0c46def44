/* particles one-by-one|gathered: the study of docs/reports.md. Between spells of computing, each
 * rank saves its particles in one shared file. */
#include <err.h>
#include <fcntl.h>
#include <mpi.h>
#include <string.h>
#include <unistd.h>

enum {
    CHECKPOINTS = 4,
    PARTICLES = 1 << 15, /* of a rank */
    COMPUTE_US = 100 * 1000,
};

static struct particle {
    char state[96];
} particles[PARTICLES];

static void save(int file, const void *data, size_t size, off_t place)
{
    if (pwrite(file, data, size, place * (off_t)size) != (ssize_t)size)
        err(1, "particles.dat");
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int file = open("particles.dat", O_WRONLY | O_CREAT, 0644);
    for (off_t step = 0; step < CHECKPOINTS; step++) {
        usleep(COMPUTE_US);
        if (argc > 1 && strcmp(argv[1], "gathered") == 0)
            save(file, particles, sizeof particles, step * ranks + rank);
        else
            for (off_t i = 0; i < PARTICLES; i++)
                save(file, &particles[i], sizeof *particles, (step * PARTICLES + i) * ranks + rank);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    close(file);
    MPI_Finalize();
    return 0;
}
