/* What the interposer, a shared object inside the app, and the tracer both know.
 *
 * As the dynamic linker maps each library, the tracer points the symbols of the selected functions
 * at the interposer's stubs, so every way of finding a function finds its stub. Each thread counts
 * and logs its calls in a slot of shared memory, and consults the tracer about whatever is new. */
#pragma once

#define FUNCTION_LIMIT 16384
#define FUNCTION_STUB_SIZE                                                                         \
    16 /* aligned as functions are: C++ takes an odd address for a virtual one */

/* Room in the interposer's frame, just below its struct saved_call, for a struct kept_call. */
#define KEPT_CALL_SIZE 128

#ifndef __ASSEMBLER__

#include "common/format/library_call.h"
#include "filters/mpi_function.h"
#include "tracer/shared/python_layout.h"

#define INTERPOSER_NAME "/lanltrace-calls.so"
#define ABSENT INT32_MIN

enum {
    SLOT_SIZE = 3 << 20, /* of address space; a thread touches what it uses */
    SLOT_LIMIT = 4096,
    SITE_LIMIT = 16384, /* of one thread */
    SITE_INDEX_BITS = 15,
    EVENT_CAPACITY = 4096,
    DEPTH_LIMIT = 256,
    WAITED_LIMIT = 16384, /* requests in one call */
    /* A signal handler that interrupts the interposer records in the thread's next slot. */
    LEVEL_LIMIT = 4,
    REQUEST_BITS = 15,
    CHANNEL_BITS = 15,
    GROUP_BITS = 13,
};

/* The second argument of a close(-1), which the tracer answers itself. */
enum interposer_question {
    ASK_SLOT, /* level, address of the thread's slot pointers -> index, or -1 */
    /* level, function << 8 and divisions << 32; address; caller's stack and frame pointers; and the
     * slot's asked_context -> 0 or -1 */
    ASK_SITE,
    ASK_ROOM,      /* level */
    ASK_GROUP,     /* world ranks, how many are local, how many remote, a fixed id or 0 -> id */
    ASK_COPY,      /* id, file name or 0 -> the id of a new group with the same ranks */
    TELL_FREED,    /* id */
    TELL_LOSS,     /* enum loss */
    TELL_NAME,     /* id, its new name */
    TELL_FINALIZE, /* the thread is entering MPI_Finalize */
};

enum loss {
    LOSS_NO_SLOT,
    LOSS_TOO_DEEP,
    LOSS_ARGUMENTS, /* of MPI calls; the calls themselves are kept */
};

enum treatment {
    TREAT_CALL,
    TREAT_BINDING,  /* stands for the MPI function of the same name, whose call gives the details */
    TREAT_ENTRY,    /* must find its caller's own stack and return address: not followed */
    TREAT_LONGJMP,  /* the same, and it ends the calls that it leaves */
    TREAT_DLADDR,   /* is asked about the function, never its stub */
    TREAT_RESOLVER, /* of an indirect function, which has the next stub */
};

enum call_mode {
    MODE_PASS,
    MODE_TRACK, /* an MPI call that only the queues need */
    MODE_COUNT,
    MODE_LOG,
};

struct stubbed_function {
    uint64_t target;
    uint32_t name;        /* equal for equal names */
    uint16_t stack_limit; /* the most bytes of arguments that it can take on the stack */
    uint8_t treatment, mode;
    bool is_of_mpi;
    struct mpi_signature mpi;
};

/* How the calls of a site are told apart further, into sites of other contexts. */
enum division {
    NOT_DIVIDED,
    BY_CALLER,
    BY_PYTHON_LINE,
};

/* Of a call that a traced function has jumped to, whose frames are the interposer's. */
#define FOREIGN_CONTEXT 2

/* How to find a frame's caller. The two places are from the frame's end; 0 if it is not saved. */
struct frame_rule {
    int32_t frame_size;
    int16_t return_address_at, frame_pointer_at;
    bool from_frame_pointer;
};

struct site {
    uint64_t address; /* that the call returns to; 0 once its code has gone */
    uint16_t function;
    uint16_t stack_bytes; /* that may hold arguments */
    uint32_t id : 30, mode : 2;
    uint64_t context; /* 0, or what has told it from others at its address */
    uint8_t division;
    struct frame_rule rule; /* for BY_CALLER */
    uint64_t count, bytes, unsized;
    uint64_t ticks, shortest, longest;
};

struct call_details {
    int64_t bytes, offset; /* or UNKNOWN */
    int32_t comm, file;    /* ids; these and the rest may be ABSENT */
    int32_t peer, tag, source, source_tag;
};

struct open_call {
    uint64_t saved; /* the interposer's, on the stack */
    uint64_t start;
    uint32_t process; /* the slot's */
    uint16_t site, function;
    uint8_t mode;
    bool is_inner;  /* the C call that a binding makes */
    bool has_inner; /* then `result` is that call's */
    bool is_decoded;
    int64_t result;
    uint64_t ordinal;                  /* of a collective, on its group */
    uint32_t waited_start, waited_end; /* its part of the slot's `waited` */
    struct call_details details;
};

/* All that is needed to end a call whose thread has changed stacks, or that ends on another. */
struct kept_call {
    struct open_call call;
    uint64_t address; /* of its site */
};

_Static_assert(sizeof(struct kept_call) <= KEPT_CALL_SIZE, "a kept call fits its frame");

enum event_kind {
    EVENT_ENTER,   /* the result of these two is the call's `saved` */
    EVENT_RESUME,  /* a call that was parked, or that another thread began, is the innermost */
    EVENT_DETAILS, /* of the innermost call */
    EVENT_RETURN,
    EVENT_ABANDON, /* left by an exception */
    EVENT_FORGET,  /* its end will not be seen */
    EVENT_PARK,    /* the thread has gone to another stack, and may come back */
    EVENT_JUMP,    /* left by a longjmp, which may be a way of doing that */
};

struct event {
    uint64_t stamp;
    uint32_t kind, site;
    int64_t result;
    struct call_details details;
};

struct slot {
    uint64_t head, tail; /* events written, and read */
    uint32_t depth;
    uint32_t process; /* written by the tracer */
    uint64_t asked_context;
    uint64_t progress; /* calls that have ended, but for those that only look or ask */
    /* The last MPI call, if that was a test or probe that found nothing; and since when all were.
     */
    struct open_call poll;
    uint64_t polling_since;
    _Alignas(64) struct event events[EVENT_CAPACITY];
    struct open_call calls[DEPTH_LIMIT];
    uint16_t site_index[1 << SITE_INDEX_BITS]; /* from 1, by linear probing */
    struct site sites[SITE_LIMIT];
    uint64_t waited[WAITED_LIMIT];      /* request handles */
    uint64_t statuses[WAITED_LIMIT][4]; /* in place of ignored ones */
};

_Static_assert(sizeof(struct slot) <= SLOT_SIZE, "a slot fits");

static inline uint64_t hash_bits(uint64_t key, int bits)
{
    return key * 0x9e3779b97f4a7c15U >> (64 - bits);
}

/* The rows of the three tables below start with their key, which is 0 in an empty one. */
struct group_row {
    uint64_t handle; /* of a communicator or a file */
    int32_t id, size;
    int32_t rank, neighbors; /* each -1 if unknown */
    uint64_t collectives;    /* entered so far */
};

struct request_row {
    uint64_t handle;
    uint64_t order;   /* of its start */
    uint64_t ordinal; /* of a collective */
    uint32_t site_id;
    bool is_active, is_persistent, is_cancelled;
    struct call_details details;
};

/* Messages that were sent to a peer, or received from it, with one tag. */
struct channel_row {
    uint64_t key;
    int32_t comm, peer, tag;
    uint32_t site_id; /* this and `bytes` are the last send's */
    int64_t bytes;
    uint64_t sent, received;
    uint64_t bytes_sent;
};

enum mpi_flavor {
    FLAVOR_UNKNOWN,
    FLAVOR_OPEN_MPI,
    FLAVOR_MPICH,
    FLAVOR_STANDARD, /* the ABI of MPI 5 */
};

#define INTERPOSER_IMPORTS(X)                                                                      \
    X(clock_gettime)                                                                               \
    X(PMPI_Comm_f2c)                                                                               \
    X(PMPI_Comm_group)                                                                             \
    X(PMPI_Comm_remote_group)                                                                      \
    X(PMPI_Comm_test_inter)                                                                        \
    X(PMPI_Get_elements_x)                                                                         \
    X(PMPI_Group_from_session_pset)                                                                \
    X(PMPI_Group_rank)                                                                             \
    X(PMPI_Group_free)                                                                             \
    X(PMPI_Group_size)                                                                             \
    X(PMPI_Group_translate_ranks)                                                                  \
    X(PMPI_Type_f2c)                                                                               \
    X(PMPI_Type_size_x)

enum import {
#define AS_ENUMERATOR(name) IMPORT_##name,
    INTERPOSER_IMPORTS(AS_ENUMERATOR) IMPORT_COUNT,
};

/* Written by the tracer. */
struct interposer_settings {
    uint64_t pointer_guard;
    uint64_t anchor; /* the first page of the file of slots */
    uint64_t imports[IMPORT_COUNT];
    bool uses_cycles;
    uint8_t flavor;
    /* Once a site is divided by lines of Python. */
    uint8_t call_depth;
    struct python_layout python;
    uint64_t python_is_initialized, python_own_thread; /* functions */
};

struct message_flags {
    bool is_running;     /* between MPI_Init and MPI_Finalize, or in a session */
    bool is_threaded;    /* MPI_THREAD_MULTIPLE */
    bool has_overflowed; /* something was left out of the tables */
};

struct message_tables {
    struct message_flags flags;
    struct group_row groups[1 << GROUP_BITS];
    struct request_row requests[1 << REQUEST_BITS];
    struct channel_row channels[1 << CHANNEL_BITS];
};

/* The interposer's private memory, so a forked child has its own. */
struct interposer_state {
    struct interposer_settings settings;
    struct stubbed_function functions[FUNCTION_LIMIT];
    struct message_tables messages;
};

#endif
