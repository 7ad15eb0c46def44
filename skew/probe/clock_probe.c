/* lanltrace's clock probe. Build it with the job's MPI: mpicc -o clock-probe clock_probe.c
 *
 * usage: clock-probe RESULTS_FILE TIME_LIMIT_SECONDS
 *
 * All ranks time one barrier. Then rank 0 makes round trips to the first rank of each other host,
 * and writes the results to a file, because launchers tag and redirect stdout. It stands alone, and
 * uses only MPI-1, so that any site's mpicc builds it without options. It calls the PMPI names:
 * a profiler that is preloaded for the job would write the probe's profile in the job's place. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define SECOND_NS 1000000000LL

enum {
    MIN_TRIPS = 5,
    MAX_TRIPS = 200,
    /* Time for the trips to one host, and to all hosts together. */
    HOST_BUDGET_NS = 200000000,
    TOTAL_BUDGET_NS = 2000000000,
    /* Ranks sleep while they wait: spinning would take the core from those that are measuring. */
    NO_NAP = 0,
    SHORT_NAP_US = 500,
    LONG_NAP_US = 20000,
    RELEASE_FAN_OUT = 16,
};

enum tag {
    TAG_PING,
    TAG_NO_MORE_PINGS,
    TAG_ANSWER,
    TAG_RELEASE,
};

struct arrival {
    char host[65];
    int rank, pid;
    long long entered, exited; /* the barrier, by the wall clock */
    long long wall_offset;     /* the wall clock minus the monotonic one */
};

struct trip {
    long long sent, remote, received;
};

static void fail(const char *what)
{
    perror(what);
    PMPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

static void *zeroed(size_t count, size_t size)
{
    void *block = calloc(count, size);
    if (!block)
        fail("clock probe");
    return block;
}

static long long now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * SECOND_NS + time.tv_nsec;
}

/* Reads again if the rank lost its core between the two clocks. */
static long long wall_offset(void)
{
    long long before, wall;
    int tries = 0;
    do {
        before = now(CLOCK_MONOTONIC);
        wall = now(CLOCK_REALTIME);
    } while (now(CLOCK_MONOTONIC) - before > 1000 && ++tries < 100);
    return wall - before;
}

static void send_value(int rank, enum tag tag, long long value)
{
    PMPI_Send(&value, sizeof value, MPI_BYTE, rank, (int)tag, MPI_COMM_WORLD);
}

/* Returns the message's tag. */
static int receive_value(int rank, long long *value, int nap_us)
{
    MPI_Request request;
    MPI_Status status;
    int arrived = 0;
    PMPI_Irecv(value, sizeof *value, MPI_BYTE, rank, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    for (;;) {
        PMPI_Test(&request, &arrived, &status);
        if (arrived)
            return status.MPI_TAG;
        if (nap_us == NO_NAP)
            sched_yield();
        else
            usleep(nap_us);
    }
}

static void answer_pings(void)
{
    long long unused;
    int nap_us = SHORT_NAP_US;
    while (receive_value(0, &unused, nap_us) == TAG_PING) {
        send_value(0, TAG_ANSWER, now(CLOCK_MONOTONIC));
        nap_us = NO_NAP;
    }
}

static void write_trip(FILE *file, const struct trip *trip, const struct arrival *peer)
{
    fprintf(file, "trip %lld %lld %lld %lld %s\n", trip->sent, trip->remote, trip->received,
            peer->wall_offset, peer->host);
}

/* The quickest way out and the quickest way back bound the offset from either side. */
static void measure_host(FILE *file, const struct arrival *peer, long long budget)
{
    struct trip trip, out = {0, 0, 0}, back = {0, 0, 0}, both = {0, 0, 0};
    long long deadline = now(CLOCK_MONOTONIC) + budget;
    int count = 0;
    do {
        trip.sent = now(CLOCK_MONOTONIC);
        send_value(peer->rank, TAG_PING, 0);
        receive_value(peer->rank, &trip.remote, NO_NAP);
        trip.received = now(CLOCK_MONOTONIC);
        if (count == 0 || trip.remote - trip.sent < out.remote - out.sent)
            out = trip;
        if (count == 0 || trip.received - trip.remote < back.received - back.remote)
            back = trip;
        if (count == 0 || trip.received - trip.sent < both.received - both.sent)
            both = trip;
    } while (++count < MIN_TRIPS || (count < MAX_TRIPS && trip.received < deadline));
    send_value(peer->rank, TAG_NO_MORE_PINGS, 0);
    write_trip(file, &out, peer);
    write_trip(file, &back, peer);
    write_trip(file, &both, peer);
}

static int by_host_and_rank(const void *left, const void *right)
{
    const struct arrival *a = left, *b = right;
    int order = strcmp(a->host, b->host);
    return order ? order : a->rank - b->rank;
}

/* Marks the first rank of every host but rank 0's, and returns how many there are. */
static int choose_peers(const struct arrival *all, int size, char *is_peer)
{
    struct arrival *sorted = zeroed(size, sizeof *sorted);
    int i, count = 0;
    memcpy(sorted, all, size * sizeof *sorted);
    qsort(sorted, size, sizeof *sorted, by_host_and_rank);
    for (i = 0; i < size; i++) {
        if (sorted[i].rank != 0 && (i == 0 || strcmp(sorted[i].host, sorted[i - 1].host) != 0)) {
            is_peer[sorted[i].rank] = 1;
            count++;
        }
    }
    free(sorted);
    return count;
}

static void write_barrier_line(FILE *file, const struct arrival *who, const char *verb,
                               long long time)
{
    fprintf(file, "%d: %s (%d) %s barrier at %lld.%06lld\n", who->rank, who->host, who->pid, verb,
            time / SECOND_NS, time % SECOND_NS / 1000);
}

static void lead(const char *path, struct arrival *self, int size)
{
    struct arrival *all = zeroed(size, sizeof *all);
    char *is_peer = zeroed(size, 1), unused;
    long long budget;
    FILE *file;
    int rank;

    PMPI_Gather(self, sizeof *self, MPI_BYTE, all, sizeof *self, MPI_BYTE, 0, MPI_COMM_WORLD);
    budget = TOTAL_BUDGET_NS / (choose_peers(all, size, is_peer) + 1);
    PMPI_Scatter(is_peer, 1, MPI_BYTE, &unused, 1, MPI_BYTE, 0, MPI_COMM_WORLD);
    file = fopen(path, "w");
    if (!file)
        fail(path);
    fprintf(file, "reference %lld %s\n", self->wall_offset, self->host);
    for (rank = 0; rank < size; rank++) {
        write_barrier_line(file, &all[rank], "Entered", all[rank].entered);
        write_barrier_line(file, &all[rank], "Exited", all[rank].exited);
        if (is_peer[rank])
            measure_host(file, &all[rank], budget < HOST_BUDGET_NS ? budget : HOST_BUDGET_NS);
    }
    fputs("end\n", file);
    if (fclose(file) != 0)
        fail(path);
    free(is_peer);
    free(all);
}

static void follow(struct arrival *self)
{
    long long unused;
    char is_peer;
    PMPI_Gather(self, sizeof *self, MPI_BYTE, NULL, sizeof *self, MPI_BYTE, 0, MPI_COMM_WORLD);
    PMPI_Scatter(NULL, 1, MPI_BYTE, &is_peer, 1, MPI_BYTE, 0, MPI_COMM_WORLD);
    if (is_peer)
        answer_pings();
    /* MPI_Finalize spins, so nobody enters it before the last trip. */
    receive_value((self->rank - 1) / RELEASE_FAN_OUT, &unused, LONG_NAP_US);
}

static void release_children(int rank, int size)
{
    int child = rank * RELEASE_FAN_OUT + 1, end = child + RELEASE_FAN_OUT;
    for (; child < end && child < size; child++)
        send_value(child, TAG_RELEASE, 0);
}

/* Under another MPI's launcher, every process believes that it is rank 0 of 1. */
static int launched_with_others(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    size_t i;
    for (i = 0; i < sizeof names / sizeof *names; i++) {
        const char *size = getenv(names[i]);
        if (size)
            return strcmp(size, "1") != 0;
    }
    return 0;
}

int main(int argc, char **argv)
{
    static struct arrival self;
    int size;
    if (argc < 3) {
        fprintf(stderr, "usage: %s RESULTS_FILE TIME_LIMIT_SECONDS\n", argv[0]);
        return 2;
    }
    /* Ends ranks on other hosts even if their launcher cannot. */
    alarm(atoi(argv[2]));
    setenv("DARSHAN_DISABLE", "1", 1); /* Darshan takes the PMPI names too */
    PMPI_Init(&argc, &argv);
    PMPI_Comm_rank(MPI_COMM_WORLD, &self.rank);
    PMPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size == 1 && launched_with_others()) {
        fputs("the ranks cannot see each other: the probe's MPI is not the launcher's\n", stderr);
        PMPI_Finalize();
        return 1;
    }
    gethostname(self.host, sizeof self.host - 1);
    self.pid = getpid();
    self.wall_offset = wall_offset();

    self.entered = now(CLOCK_REALTIME);
    PMPI_Barrier(MPI_COMM_WORLD);
    self.exited = now(CLOCK_REALTIME);

    if (self.rank == 0)
        lead(argv[1], &self, size);
    else
        follow(&self);
    release_children(self.rank, size);
    PMPI_Finalize();
    return 0;
}
