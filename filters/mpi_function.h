/* The MPI function table: one row drives decoding, the message queues and the text. A function
 * without a row is still traced, with no arguments. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum mpi_role {
    MPI_ROLE_NONE,
    MPI_ROLE_OTHER, /* has arguments to show, and leaves the queues alone */
    MPI_ROLE_INIT,
    MPI_ROLE_FINALIZE,
    MPI_ROLE_SESSION, /* gives a new one, or frees one */
    MPI_ROLE_MESSAGE, /* sends to its peer, receives from its source, or both */
    MPI_ROLE_PROBE,
    MPI_ROLE_COLLECTIVE, /* on its file if it has one, else on its communicator */
    MPI_ROLE_COMPLETE,   /* waits for or tests requests */
    MPI_ROLE_START,
    MPI_ROLE_CANCEL,
    MPI_ROLE_FREE_REQUEST,
};

enum mpi_trait {
    MPI_TRAIT_PERSISTENT = 1 << 0, /* its request does nothing until it is started */
    MPI_TRAIT_READS = 1 << 1,      /* a file */
    MPI_TRAIT_WRITES = 1 << 2,
    MPI_TRAIT_LARGE = 1 << 3,        /* a _c form, whose counts have 64 bits */
    MPI_TRAIT_RETURNS_TIME = 1 << 4, /* a double, in place of an error code */
    MPI_TRAIT_POLLS = 1 << 5,        /* never waits, although it has no flag to say so */
    MPI_TRAIT_UNSIZED = 1 << 6,      /* moves data, but its row cannot say how much */
    MPI_TRAIT_WINDOW = 1 << 7,       /* the handle that it makes or frees is a window's */
    MPI_TRAIT_TO_EACH = 1 << 8,      /* its count is for each peer */
    MPI_TRAIT_NEIGHBORS = 1 << 9,    /* its peers are the neighbours of a topology */
};

/* Each argument's letter in the table is the one at its place in MPI_ARGUMENT_LETTERS. */
enum mpi_argument {
    MPI_ARG_BUFFER,
    MPI_ARG_COUNT,
    MPI_ARG_COUNTS, /* one for each peer */
    MPI_ARG_TYPE,
    MPI_ARG_IN_PLACE_COUNT, /* these two serve when the buffer is MPI_IN_PLACE */
    MPI_ARG_IN_PLACE_TYPE,
    MPI_ARG_PEER, /* the destination, or a collective's root */
    MPI_ARG_TAG,
    MPI_ARG_SOURCE,
    MPI_ARG_SOURCE_TAG,
    MPI_ARG_COMM,
    MPI_ARG_FILE,
    MPI_ARG_FILE_NAME,
    MPI_ARG_OFFSET,
    MPI_ARG_STATUS,
    MPI_ARG_NEW_REQUEST,
    MPI_ARG_NEW_HANDLE,  /* a communicator or a file */
    MPI_ARG_LAST_HANDLE, /* points at one that the call frees */
    MPI_ARG_REQUEST_COUNT,
    MPI_ARG_REQUESTS,
    MPI_ARG_FLAG,
    MPI_ARG_INDICES,
    MPI_ARG_INDEX_COUNT,
    MPI_ARG_TYPES, /* one for each peer */
    MPI_ARG_IN_PLACE_COUNTS,
    MPI_ARG_IN_PLACE_TYPES,
    MPI_ARG_DIMENSIONS, /* of a new grid */
    MPI_ARG_OUT_DEGREE, /* of a new graph */
    MPI_ARG_NEW_NAME,
    MPI_ARGUMENT_KINDS,
};
#define MPI_ARGUMENT_LETTERS "bcvtCTpgPGmfNosrndkqliuyVYDOX"

struct mpi_signature {
    uint16_t traits;
    uint8_t role;
    uint8_t places[MPI_ARGUMENT_KINDS]; /* from 1; 0 if it has no such argument */
};

/* All zeros for a name without a row. */
struct mpi_signature mpi_signature_of(const char *name);

/* The C name of what a symbol of an MPI library stands for, for the caller to free: MPI_Send for
 * PMPI_Send, mpi_send_ and mpi_send_f08ts_. NULL unless it is a function that programs call. */
char *mpi_function_name(const char *symbol, bool *is_fortran);
bool is_mpi_name(const char *name);
