/* walk slow|fixed|hang|crash: the program of docs/first-walk.md. Each rank saves its cells in one
 * shared file. The argument chooses what goes wrong. */
#include <err.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

enum {
    CELLS = 1 << 14, /* of a rank */
};

static struct cell {
    double values[8];
} cells[CELLS];

static double *halo; /* never allocated */

static void save(int file, const void *data, size_t size, off_t place)
{
    if (pwrite(file, data, size, place * (off_t)size) != (ssize_t)size)
        err(1, "cells.dat");
}

static void save_cells(int rank, int ranks, bool at_once)
{
    int file = open("cells.dat", O_WRONLY | O_CREAT, 0644);
    if (file < 0)
        err(1, "cells.dat");
    if (at_once)
        save(file, cells, sizeof cells, rank);
    else
        for (off_t i = 0; i < CELLS; i++)
            save(file, &cells[i], sizeof *cells, i * ranks + rank);
    close(file);
}

/* Rank 0 never sends this message. */
static void receive_halo(void)
{
    double value;
    MPI_Recv(&value, 1, MPI_DOUBLE, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void clear_halo(void)
{
    halo[0] = 0;
}

int main(int argc, char **argv)
{
    const char *way = argc == 2 ? argv[1] : "";
    bool hangs = strcmp(way, "hang") == 0, crashes = strcmp(way, "crash") == 0;
    bool is_slow = strcmp(way, "slow") == 0;
    if (!hangs && !crashes && !is_slow && strcmp(way, "fixed") != 0)
        errx(2, "say slow, fixed, hang or crash");

    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    save_cells(rank, ranks, !is_slow);
    if (rank == 1 && hangs)
        receive_halo();
    if (rank == 2 && crashes)
        clear_halo();
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
