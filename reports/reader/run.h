/* A run directory, opened for reading. Nothing in records/ is trusted. See also events.h. */
#pragma once

#include "common/format/job.h"
#include "reports/reader/mounts.h"
#include "reports/reader/path_class.h"
#include "reports/reader/sites.h"
#include "skew/clock_model.h"

struct run;

struct host {
    const char *name; /* never empty, but may hold any byte */
    size_t index;
    int64_t wall_offset;
    int64_t first_time, last_time;
    const struct host_clock *clock;
};

/* All that one tracer sent. */
struct stream {
    size_t index;
    uint32_t rank;
    bool ends_rank; /* no later stream has that rank */
    const struct host *host;
    int64_t wall_offset;
    int64_t first_time, last_time; /* on the host's clock */
    struct int_map sites;          /* by id */
};

struct run_size {
    uint64_t ranks;    /* that left a stream */
    uint64_t job_size; /* 0 if no launcher said */
    size_t hosts, streams;
};

/* Returns NULL if the directory is not a run, is of a later format or cannot be read. Damage is no
 * error: see completeness.h. */
struct run *run_open(const char *directory, struct error *error);
/* Accepts NULL. */
void run_close(struct run *run);

/* What these return belongs to the run. */
const struct job *run_job(const struct run *run);
const struct mounts *run_mounts(const struct run *run);
const struct sites *run_sites(const struct run *run);
const struct clock_model *run_clocks(const struct run *run);
/* Streams go by rank and then by start, and hosts by their lowest rank. NULL past the last. */
const struct stream *run_stream(const struct run *run, size_t index);
const struct host *run_host(const struct run *run, size_t index);

struct run_size run_size(const struct run *run);
enum path_class run_path_class(const struct run *run, struct text path);
/* The date of the run's start. No record is earlier. */
int64_t run_start_wall_ns(const struct run *run);
/* Nanoseconds from the run's start to a time of this stream, on the corrected clock. */
int64_t run_time(const struct run *run, const struct stream *stream, int64_t host_time);
