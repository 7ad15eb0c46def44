/* staged_job STEP...: each rank takes the steps in turn. "R=STEP" is for rank R alone.
 *   init, finalize, abort   the MPI calls; abort with code 7
 *   write:N                 N more one-byte pwrites to data.RANK, at offsets that count from 0
 *   trickle                 goes on with such writes for ever, a few thousand a second
 *   look:N                  N accesses of random missing names, which do not compress
 *   await:FILE              blocks in flock until the test lets go of FILE
 *   daemon                  the rank exits, and a detached child takes the remaining steps
 *   segv, kill, exit:N      ways to end
 * Each rank starts by writing its pid to pid.RANK. */
#include <err.h>
#include <fcntl.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static int rank, data;

static int create(const char *stem)
{
    char name[32];
    snprintf(name, sizeof name, "%s.%d", stem, rank);
    int fd = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    if (fd < 0)
        err(EXIT_FAILURE, "%s", name);
    return fd;
}

static void write_bytes(int count)
{
    static off_t offset;
    while (count--)
        if (pwrite(data, "x", 1, offset++) != 1)
            err(EXIT_FAILURE, "pwrite");
}

static _Noreturn void trickle(void)
{
    for (;;) {
        write_bytes(1);
        usleep(200);
    }
}

static void look(int count)
{
    static unsigned seed = 1;
    for (char name[200] = "missing-"; count--;) {
        for (size_t i = strlen("missing-"); i + 1 < sizeof name; i++)
            name[i] = 'a' + rand_r(&seed) % 26;
        if (access(name, F_OK) == 0)
            errx(EXIT_FAILURE, "%s exists", name);
    }
}

static void await(const char *file)
{
    int fd = open(file, O_RDONLY);
    if (flock(fd, LOCK_SH) < 0)
        err(EXIT_FAILURE, "%s", file);
    close(fd);
}

static void become_daemon(void)
{
    if (daemon(1, 0) < 0)
        err(EXIT_FAILURE, "daemon");
    for (int fd = STDERR_FILENO + 1; fd < 256; fd++)
        if (fd != data)
            close(fd);
}

static void take(const char *step, const char *value)
{
    if (strcmp(step, "init") == 0)
        MPI_Init(NULL, NULL);
    else if (strcmp(step, "finalize") == 0)
        MPI_Finalize();
    else if (strcmp(step, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 7);
    else if (strcmp(step, "write") == 0)
        write_bytes(atoi(value));
    else if (strcmp(step, "trickle") == 0)
        trickle();
    else if (strcmp(step, "look") == 0)
        look(atoi(value));
    else if (strcmp(step, "await") == 0)
        await(value);
    else if (strcmp(step, "daemon") == 0)
        become_daemon();
    else if (strcmp(step, "segv") == 0)
        raise(SIGSEGV);
    else if (strcmp(step, "kill") == 0)
        raise(SIGKILL);
    else if (strcmp(step, "exit") == 0)
        exit(atoi(value));
    else
        errx(EXIT_FAILURE, "unknown step %s", step);
}

int main(int argc, char **argv)
{
    const char *number = getenv("OMPI_COMM_WORLD_RANK");
    number = number ? number : getenv("PMI_RANK");
    number = number ? number : getenv("SLURM_PROCID");
    rank = number ? atoi(number) : 0;
    dprintf(create("pid"), "%d\n", getpid());
    data = create("data");
    for (int i = 1; i < argc; i++) {
        char *step = strchr(argv[i], '=');
        if (step && atoi(argv[i]) != rank)
            continue;
        step = step ? step + 1 : argv[i];
        char *value = step + strcspn(step, ":");
        if (*value)
            *value++ = '\0';
        take(step, value);
    }
    return EXIT_SUCCESS;
}
