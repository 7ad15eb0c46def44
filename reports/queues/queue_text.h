/* What `lanltrace queues` prints. */
#pragma once

#include "common/format/survey.h"
#include "reports/symbols/symbolizer.h"

#define QUEUES_NEED_CALLS                                                                          \
    "the job's MPI calls are not traced; run it again with lanltrace --count-calls 'MPI_.*' "      \
    "(or --calls 'MPI_.*', which also logs them)"

bool survey_has_queues(const struct survey *survey);
/* Each rank's pending operations, then what matches nothing, then any deadlock. */
void put_queues(struct buffer *out, struct symbolizer *symbolizer, const struct survey *survey);
void put_queues_json(struct buffer *out, struct symbolizer *symbolizer,
                     const struct survey *survey);
/* For snapshots that were taken at MPI_Finalize: what was left over, or NULL. The caller frees
 * both. */
char *queues_leftovers_sentence(const struct survey *survey);
char *queue_group_name(const struct snapshot *snapshot, int32_t id);
