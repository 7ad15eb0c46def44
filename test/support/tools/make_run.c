/* make_run DIRECTORY RANKS EVENTS [SHAPE]: a synthetic run in which each rank writes EVENTS blocks
 * of 4 KiB, with sixteen ranks a host. The shapes say where:
 *   own       in order, to a file of its own (the default)
 *   strided   in turn with the other ranks, to one file
 *   random    anywhere in one file
 *   files     each to a new file */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "test/support/synthetic_run.h"

enum {
    BLOCK = 4096,
    RANKS_PER_HOST = 16,
    EVENTS_PER_TOTALS = 500000, /* a busy rank's second */
};

enum shape {
    OWN,
    STRIDED,
    RANDOM,
    FILES,
};

static const char *const shape_names[] = {"own", "strided", "random", "files"};

static void add_totals(struct synthetic_stream *stream, int64_t number, int64_t count,
                       int64_t time_ns)
{
    synthetic_add(stream, (struct record){.kind = RECORD_TOTALS,
                                          .totals = {.number = number,
                                                     .count = count,
                                                     .time_ns = time_ns,
                                                     .bytes_written = count * BLOCK}});
}

static void add_rank(struct synthetic_run *run, uint32_t rank, uint32_t ranks, int64_t events,
                     enum shape shape)
{
    char host[32], path[64];
    snprintf(host, sizeof host, "node%u", rank / RANKS_PER_HOST);
    snprintf(path, sizeof path, "/scratch/project/checkpoint.%05u", shape == OWN ? rank : 0);
    struct synthetic_stream stream = synthetic_stream_start(run, rank, ranks, host, 0);
    struct record write = synthetic_transfer("write", path, 0, BLOCK);
    int64_t count = 0, time_ns = 0;
    for (int64_t i = 0; i < events; i++) {
        const int64_t blocks[] = {[OWN] = i,
                                  [STRIDED] = i * ranks + rank,
                                  [RANDOM] = shape == RANDOM ? random() : 0,
                                  [FILES] = 0};
        write.call.offset = blocks[shape] * BLOCK;
        if (shape == FILES) {
            snprintf(path, sizeof path, "/scratch/project/step%06ld/part.%05u", (long)i, rank);
            write.call.path = text_of(path);
        }
        write.call.duration = 700 + random() % 100;
        stream.time += random() % 20;
        synthetic_add(&stream, write);
        time_ns += write.call.duration;
        if (++count == EVENTS_PER_TOTALS || i + 1 == events) {
            add_totals(&stream, write.call.number, count, time_ns);
            count = time_ns = 0;
        }
    }
    synthetic_stream_end(&stream);
}

int main(int argc, char **argv)
{
    size_t shape = OWN;
    while (argc == 5 && shape < COUNT_OF(shape_names) && strcmp(argv[4], shape_names[shape]) != 0)
        shape++;
    if (argc < 4 || argc > 5 || shape == COUNT_OF(shape_names))
        errx(2, "usage: make_run DIRECTORY RANKS EVENTS [own|strided|random|files]");
    struct synthetic_run *run = synthetic_run_create(argv[1]);
    uint32_t ranks = strtoul(argv[2], NULL, 10);
    for (uint32_t rank = 0; rank < ranks; rank++)
        add_rank(run, rank, ranks, strtoll(argv[3], NULL, 10), shape);
    synthetic_run_save(run);
    synthetic_run_destroy(run);
    return 0;
}
