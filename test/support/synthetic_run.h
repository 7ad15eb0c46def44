/* Builds a run directory through the real encoder, with no tracer. Any failure ends the program. */
#pragma once

#include "common/base/clock.h"
#include "common/format/frame_encoder.h"
#include "common/format/job.h"

/* The job starts at this date, when a host with SYNTHETIC_WALL_OFFSET reads SYNTHETIC_START. */
#define SYNTHETIC_DATE (1700000000 * SECOND_NS)
#define SYNTHETIC_START (1000 * SECOND_NS)
#define SYNTHETIC_WALL_OFFSET (SYNTHETIC_DATE - SYNTHETIC_START)

struct synthetic_run {
    char *directory;
    struct job *job;     /* may be changed until it is saved */
    struct text *frames; /* as they were finished; may be changed, dropped or reordered */
    size_t frame_count;
    uint64_t stream_count;
};

/* One rank's tracer. Records get its time, process and ids. */
struct synthetic_stream {
    struct frame_encoder *encoder;
    int64_t time, process, pid, tid;
};

/* In `directory`, or if that is NULL a temporary one. The job ends after 2 s with status 0. */
struct synthetic_run *synthetic_run_create(const char *directory);
/* Writes job.json, and all frames as records/all.frames. */
void synthetic_run_save(const struct synthetic_run *run);
/* Writes some of the frames as records/NAME.frames. */
void synthetic_run_save_frames(const struct synthetic_run *run, const char *name, size_t first,
                               size_t count);
/* Keeps the directory. */
void synthetic_run_destroy(struct synthetic_run *run);
void synthetic_run_remove(struct synthetic_run *run);
/* A file of the run with a NUL after it, for the caller to free; NULL if there is none. */
char *synthetic_run_read(const struct synthetic_run *run, const char *name);

/* Starts process 1, with pid 100 + rank, on a host whose clock is `clock_ahead` of the others'. */
struct synthetic_stream synthetic_stream_start(struct synthetic_run *run, uint32_t rank,
                                               uint32_t ranks, const char *host,
                                               int64_t clock_ahead);
/* Makes a new process the current one. */
void synthetic_fork(struct synthetic_stream *stream, int64_t process, int64_t pid);
/* Moves the time on by a microsecond, unless the record is a continuation, and adds it. */
void synthetic_add(struct synthetic_stream *stream, struct record record);
/* Ends the current process. */
void synthetic_exit(struct synthetic_stream *stream, int wait_status);
/* Ends the current process with status 0, then the stream. */
void synthetic_stream_end(struct synthetic_stream *stream);
/* Stops as a killed tracer does, after its last frame. */
void synthetic_stream_cut(struct synthetic_stream *stream);

/* The number of the call with this name, or -1. */
int syscall_number(const char *name);
/* A call that took 2 microseconds, with no arguments, descriptor or path yet. */
struct record synthetic_call(const char *name, int64_t result);
/* A call such as "write" or "pread64" that moved all its bytes on descriptor 3. */
struct record synthetic_transfer(const char *name, const char *path, int64_t offset, int64_t bytes);
