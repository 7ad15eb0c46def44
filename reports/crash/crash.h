/* What is known of a job's crash. */
#pragma once

#include "common/format/failure.h"
#include "common/format/survey.h"
#include "common/wire/message.h"
#include "reports/symbols/symbolizer.h"

struct casualty {
    uint32_t rank;
    struct failure failure;
    int64_t time;              /* by its host's clock */
    struct snapshot *snapshot; /* the survey's, once they are joined */
};

struct crash {
    const char *run_directory;
    char *job_name;
    size_t casualty_count;
    struct casualty *casualties; /* the first to fail comes first */
    struct rank_set failed;
    struct survey survey;
    bool is_joined;
};

/* Returns false, adding nothing, if the MESSAGE_FAILED is malformed. */
bool crash_add_casualty(struct crash *crash, uint32_t rank, const struct message *message);
/* Leaves only the thread that aborts, or else the first. */
void snapshot_keep_failed_thread(struct snapshot *snapshot, struct symbolizer *symbolizer);
/* Puts each casualty's snapshot in the survey, with only the thread that failed. */
void crash_join_survey(struct crash *crash, struct symbolizer *symbolizer);
void crash_release(struct crash *crash);

/* As in "called MPI_Abort", for the caller to free. An address or sender only `in_detail`. */
char *casualty_cause(const struct casualty *casualty, struct symbolizer *symbolizer,
                     bool in_detail);
