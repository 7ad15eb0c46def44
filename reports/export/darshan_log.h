/* The container of a Darshan log: a header, and a compressed region for each kind of record. */
#pragma once

#include <stdbool.h>

#include "reports/text/outflow.h"

#define DARSHAN_LOG_VERSION "3.41"

/* Darshan's own numbers. */
enum darshan_module {
    DARSHAN_POSIX = 1,
    DARSHAN_MPI_IO = 2,
    DARSHAN_DXT_POSIX = 10,
    DARSHAN_DXT_MPI_IO = 11,
    DARSHAN_HEAT_MAP = 15,
    DARSHAN_MODULES = 64,
};

struct darshan_region {
    uint64_t offset, size;
};

struct darshan_log {     /* all zeros but `out` at first */
    struct outflow *out; /* its file must be able to seek */
    int64_t header_at;
    uint64_t region_at;
    struct darshan_header {
        char version[8];
        int64_t magic;
        uint64_t compression, partial_modules;
        struct darshan_region names, modules[DARSHAN_MODULES];
        uint32_t module_versions[DARSHAN_MODULES];
    } header;
};

/* From now on, what is added to `out` is compressed. The job's region comes first. */
void darshan_log_start(struct darshan_log *log);
/* Each ends the region that has been added since the last. */
void darshan_log_end_job(struct darshan_log *log);
void darshan_log_end_names(struct darshan_log *log);
void darshan_log_end_module(struct darshan_log *log, enum darshan_module module);
void darshan_log_finish(struct darshan_log *log, bool is_partial);

/* The log is in this CPU's byte order, which its readers find from the header. */
static inline void put_counter(struct buffer *bytes, int64_t value)
{
    put_bytes(bytes, &value, sizeof value);
}

static inline void put_double(struct buffer *bytes, double value)
{
    put_bytes(bytes, &value, sizeof value);
}

static inline void put_timer(struct buffer *bytes, int64_t ns)
{
    put_double(bytes, (double)ns / 1e9);
}
