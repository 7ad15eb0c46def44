/* A run's transfers in the order of Darshan's DXT: for each rank and file, the writes and then the
 * reads. Memory does not follow their number. */
#pragma once

#include "reports/export/exporter.h"

enum side {
    WRITES,
    READS,
    SIDES,
};

struct segment {
    int64_t offset; /* -1 if unknown */
    int64_t length, start, end;
};

/* One file, as one rank used it. */
struct segment_block {
    const struct stream *stream; /* the rank's first */
    struct text path;
    const struct mount *mount; /* or NULL */
    uint64_t id;               /* from 1, and the same for every rank */
    uint64_t counts[SIDES];
};

struct segment_format {
    uint32_t kinds;
    /* Whether to take a selected transfer. If this is given, one name is one file. May be NULL. */
    bool (*takes)(struct exporter *exporter, const struct event *event);
    void (*put_heading)(struct exporter *exporter, const struct segment_block *block);
    /* `number` counts through the writes, and on through the reads. */
    void (*put_segment)(struct exporter *exporter, const struct segment_block *block,
                        uint64_t number, const struct segment *segment);
};

void export_segments(struct exporter *exporter, const struct segment_format *format);
