/* Library calls, as the code that follows threads sees them. Without --calls or --count-calls there
 * is no `struct library`, threads have no interposer, and all of this does nothing. */
#pragma once

#include "common/format/capture_settings.h"
#include "common/format/snapshot.h"
#include "tracer/fast/fast_path.h"
#include "tracer/shared/slots.h"

struct function_selection;

/* Sets *result to NULL if the options select no functions. Returns 0 or -1. */
int functions_create(const struct capture_settings *options, struct function_selection **result,
                     struct error *error);

/* Takes over the selection, and gives NULL for none. */
struct library *library_create(struct function_selection *selection, struct fast_path *fast_path,
                               const char *run_directory, long call_depth);
/* All threads must have ended. Accepts NULL. */
void library_destroy(struct library *library);

/* Puts the interposer's file where a debugger looks for it, to unwind a core. Accepts NULL. */
void library_save_interposer(const struct library *library);

/* As fast_path_drain, with the library calls in their places between the system calls. */
int64_t library_drain(struct library *library);
/* Writes the counts that have grown. Accepts NULL. */
void library_report_counts(struct library *library);
/* Sets has_progressed in the accounts of those that have. Accepts NULL. */
void library_note_progress(struct library *library);

struct library_thread {
    struct library *library;
    struct actor *actor;
    struct interposer *interposer; /* NULL where there is none */
    struct slot_reader *readers[LEVEL_LIMIT];
    uint64_t slots_address; /* of its pointers to them, in the app */
    bool calls_mpi;
    bool is_finalizing;  /* it has just said that it enters MPI_Finalize */
    bool belongs_to_mpi; /* which started it for itself */
};

/* A thread's life. Each needs a drain first. */
void library_thread_inherit(struct library_thread *child, const struct library_thread *parent,
                            bool shares_memory);
/* At its first stop. */
void library_thread_start(struct library_thread *thread);
void library_thread_exec(struct library_thread *thread, bool is_sandboxed);
void library_thread_end(struct library_thread *thread);

/* Whether calls from this place must always stop, and so must not take the fast path. */
bool library_watches_call(const struct library_thread *thread, const struct registers *registers);
/* At a call's entry. Returns true if it is made on the interposer's behalf, and is dealt with. */
bool library_take_call(struct library_thread *thread, struct registers *registers);

/* Adds a process's message queues to its snapshot. */
void library_read_queues(const struct library_thread *const *threads, size_t count,
                         struct snapshot *snapshot);
