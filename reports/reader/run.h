/* A run directory, opened for reading: its job, hosts and streams, and where their frames are.
 * Nothing in records/ is trusted. */
#pragma once

#include "common/format/job.h"
#include "common/format/record.h"
#include "reports/reader/frame_store.h"
#include "reports/reader/mounts.h"
#include "reports/reader/path_class.h"
#include "reports/reader/sites.h"
#include "skew/clock_model.h"

/* Sets of record kinds, as in frame_header.kinds. */
#define KIND(kind) (UINT32_C(1) << (kind))
/* In a set that has RECORD_CALL: a cursor gives library calls too. */
#define WITH_LIBRARY_CALLS KIND(31)

struct host {
    char *name; /* never empty, but may hold any byte */
    size_t index;
    int64_t wall_offset;
    int64_t first_time, last_time;
    const struct host_clock *clock;
};

struct frame_place {
    uint64_t position;
    uint32_t sequence;
    uint32_t kinds;
};

/* All that one tracer sent. */
struct stream {
    uint64_t id;
    size_t index;
    uint32_t rank;
    const struct host *host;
    int64_t wall_offset;
    int64_t first_time, last_time; /* on the host's clock */
    uint32_t kinds;                /* of all its frames */
    struct frame_place *frames;    /* in order, each once */
    size_t frame_count;
    uint64_t lost_frames; /* left out before the last one that is here */
    struct int_map sites; /* by id */
};

struct run {
    struct job *job;
    struct frame_store *store;
    struct mounts mounts;
    struct sites sites;
    json_t *set_apart;       /* for path_class_of; NULL unless the run is anonymised */
    struct stream **streams; /* by rank, then start */
    size_t stream_count;
    struct host **hosts; /* by their lowest rank */
    size_t host_count;
    uint64_t frame_count;
    uint64_t ranks;    /* that left a stream */
    uint64_t job_size; /* 0 if no launcher said */
    struct clock_model *clocks;
    struct remarks clock_damage;
    int64_t start;         /* on rank 0's monotonic clock; no record is earlier */
    int64_t start_wall_ns; /* the same moment as a date */
};

/* Returns NULL if the directory is not a run, is of a later format or cannot be read. Damage is no
 * error: see completeness.h. */
struct run *run_open(const char *directory, struct error *error);
/* Accepts NULL. */
void run_close(struct run *run);

/* Nanoseconds from the run's start to a time of this stream, on the corrected clock. */
int64_t run_time(const struct run *run, const struct stream *stream, int64_t host_time);
