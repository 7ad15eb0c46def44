/* Files that a shell cannot make. Each write has a size of its own, by which tests know it. */
#include <sys/stat.h>

#include "test/workloads/scenario.h"

static void write_bytes(int fd, size_t count)
{
    CHECK(fd >= 0 && write(fd, "0123456789", count) == (ssize_t)count);
}

static void unnamed(void)
{
    char link[32];
    int kept = open(".", O_TMPFILE | O_WRONLY, 0644), lost = open(".", O_TMPFILE | O_WRONLY, 0644);
    write_bytes(kept, 1);
    write_bytes(lost, 2);
    snprintf(link, sizeof link, "/proc/self/fd/%d", kept);
    CHECK(linkat(AT_FDCWD, link, AT_FDCWD, "named", AT_SYMLINK_FOLLOW) == 0);
    write_bytes(open("named", O_WRONLY), 3);
}

static void exchanged(void)
{
    write_bytes(create_file("a"), 1);
    write_bytes(create_file("b"), 2);
    CHECK(renameat2(AT_FDCWD, "a", AT_FDCWD, "b", RENAME_EXCHANGE) == 0);
    write_bytes(open("a", O_WRONLY), 3);
}

/* Enough for the recorder to stop asking for names in this directory, and then a link. */
static void link_after_many(void)
{
    CHECK(symlink("target", "link") == 0);
    write_bytes(create_file("target"), 1);
    for (int i = 0; i < 100; i++) {
        close(create_file("other"));
        CHECK(unlink("other") == 0);
    }
    write_bytes(open("link", O_WRONLY), 2);
}

static void too_deep(void)
{
    char name[201] = "";
    memset(name, 'd', sizeof name - 1);
    for (int i = 0; i < 60; i++)
        CHECK(mkdir(name, 0700) == 0 && chdir(name) == 0);
    write_bytes(create_file("first"), 1);
    write_bytes(create_file("second"), 2);
}

static void jailed(void)
{
    write_bytes(create_file("jail/data"), 1);
    CHECK(chroot("jail") == 0 && chdir("/") == 0);
    write_bytes(open("../data", O_WRONLY), 2);
}

SCENARIOS(SCENARIO(unnamed), SCENARIO(exchanged), SCENARIO(link_after_many), SCENARIO(too_deep),
          SCENARIO(jailed))
