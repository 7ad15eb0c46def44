/* failing WAY [all]: rank 1 fails in that way, while rank 2 waits in a receive and the others in a
 * barrier. With "all", every rank but 0 fails. Alone, the one rank fails, and it starts MPI only if
 * the way needs it. */
#include <mpi.h>
#include <pthread.h>
#include <setjmp.h>

#include "test/workloads/scenario.h"

static int rank;
static int *volatile nowhere;
static char *heap_text;

static void segv(void)
{
    int answer = 42;
    nowhere[4] = answer; /* line:segv */
}

static void divide(void)
{
    volatile int zero = 0;
    rank = (rank + 7) / zero; /* NOLINT(clang-analyzer-core.DivideZero) line:divide */
}

static void c_abort(void)
{
    abort(); /* line:c_abort */
}

static void mpi_abort(void)
{
    MPI_Abort(MPI_COMM_WORLD, 7); /* line:mpi_abort */
}

static void mpi_error(void)
{
    MPI_Send(&rank, 1, MPI_INT, 99999, 0, MPI_COMM_WORLD); /* line:mpi_error */
}

static int descend(int depth)
{
    volatile char room[200] = {0};
    return depth < 0 ? 0 : descend(depth + 1) + room[0];
}

static void overflow(void)
{
    descend(0); /* line:overflow */
}

static void *run_in_thread(void *scenario)
{
    ((const struct scenario *)scenario)->run(); /* line:run_in_thread */
    return NULL;
}

static void await_thread(void (*run)(void))
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run_in_thread, &(struct scenario){.run = run}) == 0);
    pthread_join(thread, NULL);
}

static void thread_segv(void)
{
    await_thread(segv);
}

static void thread_mpi_abort(void)
{
    await_thread(mpi_abort);
}

static void exit_with_3(int signal)
{
    (void)signal;
    _exit(3);
}

static void segv_then_exit(void)
{
    handle_signal(SIGSEGV, exit_with_3, 0);
    segv();
}

static sigjmp_buf recovery;

static void recover(int signal)
{
    (void)signal;
    siglongjmp(recovery, 1);
}

/* As a JVM does for its null checks. */
static void handled(void)
{
    handle_signal(SIGSEGV, recover, 0);
    for (volatile int i = 0; i < 2000; i++)
        if (!sigsetjmp(recovery, true))
            segv();
}

static void handled_then_exit(void)
{
    handled();
    exit(5);
}

static void handled_then_abort(void)
{
    handled();
    c_abort();
}

static void helper_segv(void)
{
    pid_t helper = fork();
    if (helper == 0) {
        signal(SIGSEGV, SIG_DFL);
        segv();
    }
    int status;
    CHECK(waitpid(helper, &status, 0) == helper && WTERMSIG(status) == SIGSEGV);
}

static void terminate(void)
{
    raise(SIGTERM);
}

static void interrupt(void)
{
    signal(SIGINT, SIG_DFL);
    raise(SIGINT);
}

static const struct scenario ways[] = {
    SCENARIO(segv),
    SCENARIO(divide),
    SCENARIO(c_abort),
    SCENARIO(mpi_abort),
    SCENARIO(mpi_error),
    SCENARIO(overflow),
    SCENARIO(thread_segv),
    SCENARIO(thread_mpi_abort),
    SCENARIO(segv_then_exit),
    SCENARIO(handled),
    SCENARIO(handled_then_exit),
    SCENARIO(handled_then_abort),
    SCENARIO(helper_segv),
    SCENARIO(terminate),
    SCENARIO(interrupt),
    {NULL, NULL},
};

static void fail(const char *way)
{
    const struct scenario *found = ways;
    while (found->name && strcmp(found->name, way) != 0)
        found++;
    CHECK(found->name);
    found->run(); /* line:way */
}

/* No rank fails before the others are on their way to where they will wait. */
static void line_up(int size, int last)
{
    if (rank != last)
        MPI_Send(NULL, 0, MPI_INT, last, 1, MPI_COMM_WORLD);
    for (int i = 1; rank == last && i < size; i++)
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    bool is_launched = getenv("PMI_RANK") || getenv("PMIX_RANK") || getenv("PMI_ID");
    bool uses_mpi = is_launched || strstr(argv[1], "mpi_");
    int size = 1, provided;
    if (uses_mpi) {
        MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        MPI_Comm_size(MPI_COMM_WORLD, &size);
        line_up(size, size > 1);
    }
    if (argc > 2)
        MPI_Barrier(MPI_COMM_WORLD);
    CHECK(asprintf(&heap_text, "the heap of rank %d", rank) > 0);
    if (size == 1 || rank == 1 || (argc > 2 && rank > 0))
        fail(argv[1]); /* line:fail */
    if (rank == 1 && size > 2)
        MPI_Send(NULL, 0, MPI_INT, 2, 0, MPI_COMM_WORLD);
    if (rank == 2)
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* line:receive */
    if (uses_mpi) {
        MPI_Barrier(MPI_COMM_WORLD); /* line:barrier */
        MPI_Finalize();
    }
    return 0;
}
