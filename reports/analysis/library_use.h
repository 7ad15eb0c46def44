/* The time that ranks spent in MPI, and the system calls that library calls came to. */
#pragma once

#include "reports/reader/run.h"

struct function_use {
    const char *function;
    uint64_t calls, bytes, unsized, time_ns;
    /* Made inside it, on the app's files; by enum transfer. */
    uint64_t system_calls[TRANSFER_WRITE + 1], system_bytes[TRANSFER_WRITE + 1];
    uint64_t system_ns;
};

struct mpi_time {
    uint32_t rank;
    uint64_t calls, time_ns, file_ns; /* the last is the part in MPI-IO */
    uint64_t traced_ns;
    uint64_t communication_ns; /* as site_is_communication has it */
};

struct library_use {         /* all zeros at first */
    struct string_map names; /* of the logged functions: a struct function_use for each */
    struct int_map by_site;  /* the same, by the address of a site */
    struct int_map nests;    /* by thread: the logged calls that it is in */
    struct mpi_time *ranks;  /* those that made MPI calls, in rising order */
    size_t rank_count;
};

/* The first three are for the use of one rank. */
void library_use_add_counts(struct library_use *use, const struct stream *stream,
                            const struct record *counts);
void library_use_add_call(struct library_use *use, const struct stream *stream,
                          const struct record *call);
/* Counts for every function around it. For a call on an app's file, inside a library call. */
void library_use_add_system_call(struct library_use *use, const struct record *record,
                                 int64_t time_ns);
/* Adds the use of the next rank. */
void library_use_merge(struct library_use *use, const struct library_use *of_rank);
void library_use_release(struct library_use *use);

/* Whether most bytes of the logged calls of MPI-IO went through collective ones. */
bool library_use_is_collective(const struct library_use *use);
/* Gives the functions that read or wrote, and MPI-IO's that did anything, and then NULL. Start with
 * *cursor 0. */
const struct function_use *library_use_next(const struct library_use *use, size_t *cursor);
