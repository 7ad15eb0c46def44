/* I/O from known lines, in known shares. */
#include "test/workloads/scenario.h"

static char data[1 << 20];

static void few(void)
{
    FILE *stream = fopen("few", "w"); /* line:open */
    CHECK(stream != NULL);
    for (int i = 0; i < 3; i++)
        CHECK(fputs("12345", stream) >= 0 && fflush(stream) == 0); /* line:flush */
    CHECK(fclose(stream) == 0);                                    /* line:close */
}

/* All on one file and of one size, so that nothing but the stacks tells them apart. */
static void mixed(void)
{
    int fd = create_file("mixed");
    for (int i = 0; i < 2000; i++) {
        for (int k = 0; k < 6; k++)
            CHECK(pwrite(fd, data, 64, 0) == 64); /* line:often */
        for (int k = 0; k < 3; k++)
            CHECK(pwrite(fd, data, 64, 64) == 64); /* line:less */
        if (i == 1900)
            CHECK(pwrite(fd, data, sizeof data, 0) == sizeof data); /* line:large */
    }
    for (int i = 0; i < 2000; i++)
        CHECK(pwrite(fd, data, 64, 128) == 64); /* line:late */
}

SCENARIOS(SCENARIO(few), SCENARIO(mixed))
