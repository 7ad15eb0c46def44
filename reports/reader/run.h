/* A run directory, opened for reading. Nothing in records/ is trusted. See also events.h. */
#pragma once

#include "common/base/rank_id.h"
#include "common/format/job.h"
#include "common/format/path_class.h"
#include "reports/reader/mounts.h"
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
    uint32_t rank;  /* an id: see rank_id.h */
    bool ends_rank; /* no later stream has that rank */
    const struct host *host;
    int64_t wall_offset;
    int64_t first_time, last_time; /* on the host's clock */
    struct int_map sites;          /* by id */
};

/* Some of a stream's frames, from `first` to before `limit`. All zeros is all of them. */
struct frame_range {
    size_t first, limit;
};

/* The ranks that one launch, spawn or restart began. World 0 is the user's own launch. */
struct world {
    char *origin;         /* as in RECORD_SENDER; may hold any byte */
    uint64_t ranks;       /* that left a stream */
    uint64_t size;        /* 0 if no launcher said */
    uint64_t first_place; /* of its rank 0, if all worlds' ranks are laid end to end */
    int64_t start;        /* as run_time gives it */
};

struct run_size {
    uint64_t ranks;    /* that left a stream, in all worlds */
    uint64_t job_size; /* of all worlds whose size is known; 0 if that of world 0 is not */
    size_t hosts, streams, worlds;
};

/* Returns NULL if the directory is not a run, is of a later format or cannot be read. Damage is no
 * error: see completeness.h. */
struct run *run_open(const char *directory, struct error *error);
/* Accepts NULL. */
void run_close(struct run *run);

/* What these return belongs to the run. */
const char *run_path(const struct run *run);
const struct job *run_job(const struct run *run);
const struct mounts *run_mounts(const struct run *run);
const struct sites *run_sites(const struct run *run);
const struct clock_model *run_clocks(const struct run *run);
/* Streams go by rank and then by start, and hosts by their lowest rank. NULL past the last. */
const struct stream *run_stream(const struct run *run, size_t index);
const struct host *run_host(const struct run *run, size_t index);

/* NULL after the rank's last. */
static inline const struct stream *stream_next_of_rank(const struct run *run,
                                                       const struct stream *stream)
{
    return stream->ends_rank ? NULL : run_stream(run, stream->index + 1);
}

/* Its first; or NULL after the last rank. */
static inline const struct stream *stream_of_next_rank(const struct run *run,
                                                       const struct stream *stream)
{
    while (!stream->ends_rank)
        stream = run_stream(run, stream->index + 1);
    return run_stream(run, stream->index + 1);
}

size_t stream_frame_count(const struct stream *stream);
/* In order of their start. */
const struct world *run_world(const struct run *run, size_t number);
/* For outputs that have only one number for a rank: the rank itself in world 0, and then on. */
uint64_t run_rank_place(const struct run *run, uint32_t rank);
/* One more than the last of those, with any ranks that left no records. */
uint64_t run_place_count(const struct run *run);
struct run_size run_size(const struct run *run);
enum path_class run_path_class(const struct run *run, struct text path);
/* The date of the run's start. No record is earlier. */
int64_t run_start_wall_ns(const struct run *run);
/* Nanoseconds from the run's start to a time of this stream, on the corrected clock. */
int64_t run_time(const struct run *run, const struct stream *stream, int64_t host_time);
