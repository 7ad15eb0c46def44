/* usage: columns collective|independent
 * Each rank writes its columns of a matrix through MPI-IO. */
#include <mpi.h>
#include <string.h>

enum {
    ROWS = 1024,
    COLUMNS = 512, /* of each rank, so that its piece of a row is 4 KiB */
    ALL = ROWS * COLUMNS,
};

static double data[ALL];

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_File file;
    MPI_Status end;
    MPI_Datatype own;
    const MPI_Offset piece = COLUMNS * sizeof *data;
    MPI_File_open(MPI_COMM_WORLD, "matrix", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                  &file);
    if (strcmp(argv[1], "collective") == 0) {
        MPI_Type_vector(ROWS, COLUMNS, ranks * COLUMNS, MPI_DOUBLE, &own);
        MPI_Type_commit(&own);
        MPI_File_set_view(file, rank * piece, MPI_DOUBLE, own, "native", MPI_INFO_NULL);
        for (int step = 0; step < 3; step++)
            MPI_File_write_all(file, data, ALL, MPI_DOUBLE, &end); /* line:collective */
    } else {
        for (MPI_Offset at = rank * piece; at < piece * ROWS * ranks; at += ranks * piece)
            MPI_File_write_at(file, at, data, COLUMNS, MPI_DOUBLE, &end); /* line:independent */
    }
    MPI_File_close(&file);
    return MPI_Finalize();
}
