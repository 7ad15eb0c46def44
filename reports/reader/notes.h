/* What tracers could not see or keep as it was, folded over ranks in fixed space. */
#pragma once

#include "common/format/record.h"
#include "reports/reader/rank_list.h"
#include "reports/reader/remarks.h"
#include "reports/reader/run.h"

struct note_topic {
    char *subjects[REMARKS_OF_A_KIND];
    size_t subject_count;
    bool has_more;
    struct rank_list ranks;
};

struct miss_topic {
    uint64_t count;
    struct rank_list ranks;
};

#define NOTE_RECORDS (KIND(RECORD_NOTE) | KIND(RECORD_MISSED))

struct notes {                                /* all zeros is none */
    struct note_topic topics[NOTE_KINDS + 1]; /* the last for all unknown kinds */
    struct miss_topic misses[MISSES];
    struct rank_list with_mpi_memory; /* mapped files that are only MPI's shared memory */
};

/* For one of NOTE_RECORDS. Ranks must come in rising order. */
void notes_add(struct notes *notes, const struct run *run, uint32_t rank,
               const struct record *note);
/* Adds the notes of one rank, and releases them. */
void notes_take(struct notes *notes, struct notes *of_rank, uint32_t rank);
/* One line for each kind of note, MPI's shared memory aside. */
void notes_describe(const struct notes *notes, struct remarks *remarks);
void notes_release(struct notes *notes);
