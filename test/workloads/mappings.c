/* Files that are read and written through mappings. Each is 128 MiB, and starts with no pages. */
#include <sys/mman.h>

#include "test/workloads/scenario.h"

enum {
    PAGE = 4096,
    MIB = 1 << 20,
    SIZE = 128 * MIB,
};

static char *map_file(const char *name, int protection, int flags)
{
    int fd = create_file(name);
    CHECK(ftruncate(fd, SIZE) == 0);
    char *bytes = mmap(NULL, SIZE, protection, flags, fd, 0);
    CHECK(bytes != MAP_FAILED && close(fd) == 0);
    return bytes;
}

static void touch(volatile char *bytes, size_t first_mib, size_t mib, bool writes)
{
    for (size_t at = first_mib * MIB; at < (first_mib + mib) * MIB; at += PAGE) {
        if (writes)
            bytes[at] = 1;
        else
            CHECK(bytes[at] == 0);
    }
}

/* So that mmap and munmap no longer stop by themselves. */
static void warm_up(void)
{
    for (int i = 0; i < 50; i++)
        CHECK(munmap(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), PAGE) == 0);
}

static void kinds(void)
{
    warm_up();
    char *bytes = map_file("unmapped", PROT_READ, MAP_SHARED);
    touch(bytes, 16, 48, false);
    CHECK(munmap(bytes, SIZE) == 0);

    bytes = map_file("synced", PROT_READ | PROT_WRITE, MAP_SHARED);
    touch(bytes, 0, 48, false);
    touch(bytes, 64, 16, true);
    CHECK(msync(bytes, SIZE, MS_SYNC) == 0 && munmap(bytes, SIZE) == 0);

    bytes = map_file("private", PROT_READ | PROT_WRITE, MAP_PRIVATE);
    touch(bytes, 0, 32, false);
    touch(bytes, 32, 32, true);
}

static void handed_on(void)
{
    warm_up();
    char *bytes = map_file("inherited", PROT_READ, MAP_SHARED);
    pid_t child = fork();
    if (child == 0) {
        touch(bytes, 0, 64, false);
        execlp("true", "true", NULL);
    }
    await_success(child);

    bytes = map_file("moved", PROT_READ, MAP_SHARED);
    touch(bytes, 0, 24, false);
    CHECK(munmap(bytes + SIZE / 4, SIZE - SIZE / 4) == 0);
    CHECK((bytes = mremap(bytes, SIZE / 4, SIZE / 2, MREMAP_MAYMOVE)) != MAP_FAILED);
    touch(bytes, 24, 24, false);
    raise(SIGKILL);
}

SCENARIOS(SCENARIO(kinds), SCENARIO(handed_on))
