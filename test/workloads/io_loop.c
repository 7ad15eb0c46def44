/* usage: io_loop pwrite|read|metadata FILE SIZE COUNT
 * The benchmarks' work: COUNT transfers of SIZE bytes over a small file, or COUNT times creating,
 * examining and removing it. Prints the microseconds that this took. */
#include <sys/stat.h>
#include <time.h>

#include "test/workloads/scenario.h"

enum {
    SMALL_FILE_SIZE = 1 << 20
};

static void churn_metadata(const char *path, long count)
{
    struct stat status;
    for (long i = 0; i < count; i++)
        CHECK(close(create_file(path)) == 0 && stat(path, &status) == 0 && unlink(path) == 0);
}

static void transfer(bool reads, const char *path, long size, long count)
{
    long blocks = size < SMALL_FILE_SIZE ? SMALL_FILE_SIZE / size : 1;
    char *buffer = aligned_alloc(4096, size);
    memset(buffer, 'x', size);
    int fd = create_file(path);
    for (long block = 0; block < blocks; block++)
        CHECK(pwrite(fd, buffer, size, block * size) == size);
    for (long i = 0; i < count; i++) {
        if (reads && i % blocks == 0)
            CHECK(lseek(fd, 0, SEEK_SET) == 0);
        CHECK((reads ? read(fd, buffer, size) : pwrite(fd, buffer, size, i % blocks * size)) ==
              size);
    }
    CHECK(close(fd) == 0 && unlink(path) == 0);
    free(buffer);
}

int main(int argc, char **argv)
{
    CHECK(argc == 5);
    long count = strtol(argv[4], NULL, 10);
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    if (strcmp(argv[1], "metadata") == 0)
        churn_metadata(argv[2], count);
    else
        transfer(strcmp(argv[1], "read") == 0, argv[2], strtol(argv[3], NULL, 10), count);
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("loop: %ld\n",
           (end.tv_sec - start.tv_sec) * 1000000 + (end.tv_nsec - start.tv_nsec) / 1000);
    return 0;
}
