/* Where a run's frames are. Only this folder may include it. */
#pragma once

#include "reports/reader/frame_store.h"
#include "reports/reader/run.h"

struct frame_place {
    uint64_t position;
    uint32_t sequence;
    uint32_t kinds;
};

struct stored_stream {
    struct stream stream;
    uint64_t id;
    uint64_t world_key, world_size; /* these four as its RECORD_SENDER has them */
    char *origin, *host_name;
    uint32_t kinds;             /* of all its frames */
    struct frame_place *frames; /* in order, each once */
    size_t frame_count;
    uint64_t frames_before; /* in the streams that come before it */
    uint64_t lost_frames;   /* left out before the last one that is here */
};

struct run {
    char *path;
    struct job *job;
    struct frame_store *store;
    struct mounts mounts;
    struct sites sites;
    struct file_table *files; /* loaded when it is first needed */
    json_t *set_apart;        /* for path_class_of; NULL unless the run is anonymised */
    struct stored_stream **streams;
    struct string_map hosts; /* of struct host */
    struct world *worlds;
    struct run_size size;
    uint64_t frame_count;
    struct clock_model *clocks;
    struct remarks clock_damage;
    int64_t start; /* on rank 0's monotonic clock */
    int64_t start_wall_ns;
};

/* worlds.c: numbers the worlds by their start, and makes the streams' ranks ids. */
void worlds_find(struct run *run);

static inline const struct stored_stream *stored_of(const struct stream *stream)
{
    return (const struct stored_stream *)stream;
}
