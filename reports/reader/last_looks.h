/* The last looks that a run's tracers took at their ranks. */
#pragma once

#include "common/format/last_look.h"
#include "common/format/record.h"
#include "common/format/survey.h"
#include "reports/reader/run.h"

struct last_look {
    const struct stream *stream;
    struct record record;      /* its RECORD_LAST_LOOK */
    int64_t time;              /* as run_time gives it */
    struct snapshot *snapshot; /* NULL if none was taken, or it is lost */
};

struct last_look_list {
    struct last_look *items; /* the latest of each stream that has one, by rank */
    size_t count;
};

/* With `of_finalize`, a rank that entered MPI_Finalize gives that look, whatever came later. */
struct last_look_list last_looks_read(const struct run *run, bool of_finalize);
void last_looks_release(struct last_look_list *looks);
/* Moves the snapshots into a survey of all the ranks of the worlds that have any. */
struct survey last_looks_survey(const struct run *run, struct last_look_list *looks);
