/* The interposer runs inside the app, with no libc. Its data holds no pointers to relocate. */
#pragma once

#include <sys/syscall.h>

#include "tracer/arch/interposer_entry.h"
#include "tracer/shared/slots.h"

#pragma GCC visibility push(hidden)

struct thread_state {
    struct slot *slots[LEVEL_LIMIT]; /* the tracer clears them in a forked child */
    uint64_t busy_calls[LEVEL_LIMIT];
    uint32_t level; /* how many of the slots the interposer is in the middle of */
    bool is_muted;  /* calls are made on our behalf, or cannot be recorded */
};

extern struct interposer_state interposer_state;
extern _Thread_local struct thread_state this_thread;

static inline int64_t consult(enum interposer_question question, uint64_t a, uint64_t b, uint64_t c,
                              uint64_t d)
{
    return system_call(SYS_close, -1, question, a, b, c, d);
}

/* mpi_calls.c: for a function with a row. The first fills the call's details, the second mends
 * them. */
void mpi_enter(struct slot *slot, struct open_call *open, struct saved_call *saved);
void mpi_leave(struct slot *slot, struct open_call *open, struct saved_call *saved);

/* mpi_library.c: what differs between MPIs, and what we ask of them. */
/* These two keep flags.is_running. They take the address of a session's handle, and that handle;
 * 0 stands for the world of MPI_Init. */
void mpi_start(uint64_t session_address);
void mpi_stop(uint64_t session);
bool mpi_is_thread_multiple(int32_t level);
int32_t mpi_tag(uint64_t argument);
uint64_t mpi_handle(uint64_t argument);
uint64_t mpi_handle_at(uint64_t array, uint64_t index);
int32_t mpi_peer(uint64_t argument);
bool mpi_is_in_place(uint64_t buffer);
bool mpi_status_is_ignored(uint64_t status);
/* Sets the source, its tag and the bytes. */
void mpi_read_status(uint64_t statuses, uint64_t index, struct call_details *details);
/* UNKNOWN for a type that it would be an error to ask about. */
int64_t mpi_type_size(uint64_t type);
/* Learns a communicator's ranks, and adds it to the groups. Accepts the null one. */
void mpi_learn_comm(uint64_t comm, int32_t fixed_id, int32_t neighbors);
uint64_t mpi_world(void);

/* messages.c: the tables that the queues are read from. Each function takes their lock. */
void group_add(const struct group_row *group);
void group_remove(uint64_t handle);
/* A copy of its row, with id 0 if it has none, after counting a collective if `enters`. */
struct group_row group_find(uint64_t handle, bool enters);
void message_sent(const struct call_details *details, uint32_t site_id);
void message_received(const struct call_details *details);
void request_add(const struct request_row *request);
/* Returns its bytes, or UNKNOWN; and whether they are received. */
int64_t request_start(uint64_t handle, bool *is_receive);
void request_cancel(uint64_t handle);
void request_free(uint64_t handle);
/* `outcome` has the source and tag of its status, or is NULL. */
void request_complete(uint64_t handle, const struct call_details *outcome);
bool requests_have_wildcards(void);
/* The thread has jumped out of the interposer, maybe with the lock. */
void messages_release_lock(void);

#pragma GCC visibility pop
