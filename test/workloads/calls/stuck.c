/* stuck SCENARIO: four ranks that never finish. The comments name lines for the tests. */
#include <mpi.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum {
    LARGE = 1 << 20 /* too much to be sent before it is received */
};

static int rank;
static char data[LARGE];

/* Ranks 0 to 2 of the world, through a communicator that has them the other way round. */
static void ring(void)
{
    MPI_Comm reversed;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    int source = 3 - (rank + 1) % 3;
    if (rank < 3)
        MPI_Recv(data, 4, MPI_BYTE, source, 5, reversed, MPI_STATUS_IGNORE); /* line:ring */
    MPI_Barrier(MPI_COMM_WORLD);
}

static void head_on(void)
{
    MPI_Send(data, LARGE, MPI_BYTE, rank ^ 1, 1, MPI_COMM_WORLD); /* line:head_on */
}

static void wrong_tag(void)
{
    MPI_Request requests[2];
    for (int i = 0; i < 3; i++)
        MPI_Sendrecv(data, 1, MPI_BYTE, rank ^ 1, 2, data + 1, 1, MPI_BYTE, MPI_ANY_SOURCE,
                     MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < 2 && rank == 0; i++)
        MPI_Send(data, 8, MPI_BYTE, 1, 2, MPI_COMM_WORLD); /* line:wrong_tag */
    if (rank != 1)
        pause();
    MPI_Irecv(data, 8, MPI_BYTE, 0, 3, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(data + 8, 8, MPI_BYTE, MPI_ANY_SOURCE, 4, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, (MPI_Status[2]){0});
}

static void late(void)
{
    if (rank == 2)
        pause();
    MPI_Barrier(MPI_COMM_WORLD); /* line:late */
}

static void skipped(void)
{
    if (rank != 3)
        MPI_Barrier(MPI_COMM_WORLD); /* line:skipped */
}

static void anybody(void)
{
    MPI_Recv(data, 1, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void two_roots(void)
{
    MPI_Bcast(data, 1, MPI_BYTE, rank ^ 1, MPI_COMM_WORLD);
}

static void *receive_from_partner(void *unused)
{
    MPI_Recv(data, 1, MPI_BYTE, rank ^ 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return unused;
}

static void *doze(void *unused)
{
    sleep(600);
    return unused;
}

/* Ranks 0 and 1 only wait for their workers. The others' workers could still send. */
static void workers(void)
{
    pthread_t worker;
    pthread_create(&worker, NULL, rank < 2 ? receive_from_partner : doze, NULL);
    if (rank >= 2)
        receive_from_partner(NULL);
    pthread_join(worker, NULL);
}

static void busy(void)
{
    for (;;) {
        MPI_Send(data, 1, MPI_BYTE, rank ^ 1, 0, MPI_COMM_WORLD);
        MPI_Recv(data, 1, MPI_BYTE, rank ^ 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Allreduce(MPI_IN_PLACE, data, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"ring", ring}, {"head_on", head_on},     {"wrong_tag", wrong_tag},
                     {"late", late}, {"skipped", skipped},     {"anybody", anybody},
                     {"busy", busy}, {"two_roots", two_roots}, {"workers", workers}};
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
        if (argc == 2 && strcmp(argv[1], scenarios[i].name) == 0)
            scenarios[i].run();
    MPI_Finalize();
    return 0;
}
