/* What a run did to its files. Made in one pass, in memory that follows files and ranks. */
#pragma once

#include "common/base/string_map.h"
#include "reports/analysis/file_set.h"
#include "reports/analysis/io_sites.h"
#include "reports/analysis/latency.h"
#include "reports/analysis/library_use.h"
#include "reports/analysis/phases.h"
#include "reports/analysis/processes.h"
#include "reports/analysis/queueing.h"
#include "reports/reader/completeness.h"
#include "reports/reader/events.h"
#include "reports/reader/notes.h"

struct storage_use { /* by the kernel's count, for all files */
    bool is_known;
    int64_t major_faults, bytes_fetched, bytes_sent;
};

/* Ranks and mounts count only the app's files. */
struct rank_traffic {
    uint32_t rank;
    const struct host *host;
    struct traffic traffic;
    uint64_t blocked_ns;  /* with any of its threads in a call on them */
    uint64_t shown_calls; /* in a timeline, at most */
    struct queueing queueing;
    struct storage_use storage;
    struct incidence system_lookups; /* on libraries and other files that are set apart */
    struct interval system_lookup_time;
    uint64_t python_lookups; /* among those */
};

/* A call that had not returned when its rank's records end. */
struct stuck_call {
    struct slow_call call;
    struct rank_list ranks; /* all that have one */
};

struct mount_traffic {
    const struct mount *mount; /* NULL for files on no known mount */
    uint64_t block_size, files;
    size_t first_file; /* its index */
    struct traffic traffic;
};

struct analysis {
    const struct run *run;
    const struct scope *scope;
    bool is_running;
    struct completeness completeness; /* the harmless remarks include the tracers' notes */
    uint64_t events;
    uint64_t missed_requests; /* of io_uring */
    struct interval traced;   /* from the first record to the last, as far as selected */
    struct traffic classes[PATH_CLASSES];
    uint64_t listed[PATH_CLASSES];  /* how many of `files` are of each class */
    uint64_t counted[PATH_CLASSES]; /* the same, with all that have been folded */
    struct file_set met;            /* every file that a call was on */
    struct file **files;            /* the listed ones: by class, then the most bytes first */
    size_t file_count;
    struct rank_traffic *ranks; /* in rising order */
    size_t rank_count;
    struct mount_traffic *mounts; /* those in use, the most bytes first */
    size_t mount_count;
    struct library_use libraries;
    struct interval symptom_times[SYMPTOMS];
    int commonest_error; /* of SYMPTOM_FAILED_IO */
    struct stuck_call stuck;
    struct phases phases;
    struct latencies latencies;
    struct queueing queueing;
    struct io_sites sites;
    struct groups directories, patterns;
    struct process_list processes;
};

/* The run and the scope must outlast it. */
struct analysis *analysis_create(const struct run *run, const struct scope *scope,
                                 const struct progress_sink *progress);
/* From 0 to 1: the mean over ranks of the time blocked on the app's files, over the run's time. */
double analysis_io_share(const struct analysis *analysis);
/* Whether most of the file's bytes went through collective MPI-IO. */
bool file_is_collective(const struct analysis *analysis, const struct file *file);
/* Accepts NULL. */
void analysis_destroy(struct analysis *analysis);
