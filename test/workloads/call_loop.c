/* usage: call_loop KIND COUNT
 * The benchmarks' loops of calls other than plain transfers. */
#include <pthread.h>
#include <stdint.h>
#include <sys/mman.h>

#include "test/workloads/scenario.h"

enum {
    LARGE_BLOCK = 40 << 20, /* above what malloc ever keeps in its heap */
    OUTPUT_BLOCK = 64 << 10,
    STACK_SIZE = 64 << 10,
};

static int wake_up[2], null_device;
static pthread_barrier_t all_started;

static void print_lines(long count)
{
    for (long i = 0; i < count; i++)
        CHECK(printf("step %ld energy %g\n", i, (double)i / 2) > 0 && fflush(stdout) == 0);
}

static void print_noise(long count)
{
    static uint64_t block[OUTPUT_BLOCK / sizeof(uint64_t)];
    uint64_t noise = 1;
    for (long i = 0; i < count; i++) {
        for (size_t at = 0; at < sizeof block / sizeof *block; at++)
            block[at] = noise = noise * 6364136223846793005U + 1442695040888963407U;
        CHECK(write(STDOUT_FILENO, block, sizeof block) == sizeof block);
    }
}

static void allocate_large_blocks(long count)
{
    for (long i = 0; i < count; i++) {
        volatile char *block = malloc(LARGE_BLOCK);
        CHECK(block != NULL);
        block[0] = block[5000] = block[1 << 20] = 1;
        free((void *)block);
    }
}

static void map_file(long count)
{
    int fd = create_file("mapped");
    CHECK(ftruncate(fd, LARGE_BLOCK) == 0);
    for (long i = 0; i < count; i++) {
        volatile char *bytes = mmap(NULL, LARGE_BLOCK, PROT_READ, MAP_SHARED, fd, 0);
        CHECK(bytes != MAP_FAILED && bytes[0] == 0 && munmap((void *)bytes, LARGE_BLOCK) == 0);
    }
}

static void make_files(long count)
{
    char name[32];
    for (long i = 0; i < count; i++) {
        snprintf(name, sizeof name, "part.%ld", i);
        int fd = create_file(name);
        CHECK(write(fd, "x", 1) == 1 && close(fd) == 0 && unlink(name) == 0);
    }
}

static void move_break(long count)
{
    for (long i = 0; i < count; i++)
        CHECK(sbrk(4096) != (void *)-1 && sbrk(-4096) != (void *)-1);
}

static void *do_nothing(void *unused)
{
    return unused;
}

static void churn_threads(long count)
{
    pthread_t thread;
    for (long i = 0; i < count; i++)
        CHECK(pthread_create(&thread, NULL, do_nothing, NULL) == 0 &&
              pthread_join(thread, NULL) == 0);
}

static void *write_and_sleep(void *unused)
{
    for (int i = 0; i < 30; i++)
        CHECK(write(null_device, "x", 1) == 1);
    pthread_barrier_wait(&all_started);
    CHECK(read(wake_up[0], &(char){0}, 1) == 0);
    return unused;
}

static void gather_sleepers(long count)
{
    pthread_t *threads = calloc(count, sizeof *threads);
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_SIZE);
    pthread_barrier_init(&all_started, NULL, count + 1);
    CHECK(threads && pipe(wake_up) == 0 && (null_device = open("/dev/null", O_WRONLY)) >= 0);
    for (long i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], &small, write_and_sleep, NULL) == 0);
    pthread_barrier_wait(&all_started);
    close(wake_up[1]);
    for (long i = 0; i < count; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
    free(threads);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(long count);
    } kinds[] = {
        {"print", print_lines},     {"noise", print_noise},       {"malloc", allocate_large_blocks},
        {"brk", move_break},        {"mappings", map_file},       {"files", make_files},
        {"threads", churn_threads}, {"sleepers", gather_sleepers}};
    CHECK(argc == 3);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (strcmp(argv[1], kinds[i].name) == 0) {
            kinds[i].run(strtol(argv[2], NULL, 10));
            return 0;
        }
    }
    return 2;
}
