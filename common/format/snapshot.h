/* One process at one moment: what a tracer sends when it is asked for stacks. Code is given as
 * module and offset; only the reader turns that into names. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/format/queue_entry.h"

enum {
    DWARF_REGISTERS = 33, /* by DWARF number, on the CPU that has most */
    NO_MODULE = -1,
    SNAPSHOT_FRAMES_MAX = 1024,      /* of one thread; a deeper stack loses its middle */
    SNAPSHOT_SIZE_MAX = 1024 * 1024, /* encoded */
};

/* In the offset of a call site: the module is a script, and the rest is a line of it. */
#define SCRIPT_LINE_MARK (UINT64_C(1) << 62)

#define SNAPSHOT_HAS_ENDED "it has ended" /* a `trouble` */

#define SNAPSHOT_IS_CUT "its answer was cut at 1 MiB, losing threads, messages or values"

/* What a request asks for, beyond the process's state, memory and CPU time. */
enum snapshot_part {
    SNAPSHOT_STACK = 1 << 0, /* of the main thread */
    SNAPSHOT_ALL_THREADS = 1 << 1,
    SNAPSHOT_VARIABLES = 1 << 2,
    SNAPSHOT_QUEUES = 1 << 3,
    SNAPSHOT_LIKELY_VARIABLES = 1 << 4, /* only if the program has debug information */
    SNAPSHOT_GLOBALS = 1 << 5,          /* with variables: the start of each of a module's own */
};

struct code_module {
    char *path;     /* or a name such as "[vdso]" */
    char *build_id; /* in hex; empty if it has none */
};

struct dwarf_registers {
    uint64_t known; /* bit N: values[N] */
    uint64_t values[DWARF_REGISTERS];
};

/* What is needed to find a frame's variables. */
struct unwind_state {
    struct dwarf_registers registers;
    uint64_t cfa;  /* the caller's stack pointer, or 0 */
    uint64_t bias; /* an address in the process, less the module's own for it */
};

struct stack_frame {
    int32_t module; /* an index, or NO_MODULE */
    /* An address as the module's file has it, or else as the process has. For a caller it lies
     * inside the call instruction, so it can be looked up as it is. */
    uint64_t offset;
    uint32_t omitted_callers;   /* frames left out between this one and the next */
    bool is_signal;             /* the kernel made this frame, to run a handler */
    bool is_interpreter;        /* its code is that of Python itself */
    struct unwind_state *state; /* with SNAPSHOT_VARIABLES, else NULL */
};

/* A frame of Python. */
struct script_frame {
    char *function, *file;
    int32_t line;  /* or 0 */
    uint32_t host; /* the native frame that runs it, as an index */
};

struct script_frames { /* innermost first */
    struct script_frame *items;
    size_t count;
};

struct thread_stack {
    int32_t tid;
    char *call;       /* the system call that it is blocked in, or NULL */
    char *file;       /* what that call is on, or NULL */
    bool is_complete; /* the last frame is the thread's first */
    size_t frame_count;
    struct stack_frame *frames; /* innermost first */
    struct script_frames script;
};

struct memory_piece {
    uint64_t address;
    size_t size;
    char *bytes;
};

struct process_activity {
    bool has_counts;
    uint64_t bytes_read, bytes_written; /* so far, through any descriptor */
    char *call, *file;                  /* as in its first thread's stack, if none was asked for */
};

struct snapshot { /* owns all that it points at */
    uint32_t rank;
    int32_t pid;
    char *host;
    char *program; /* the path of its executable */
    char *trouble; /* why something that was asked for is missing, or NULL */
    char state;    /* as in ps: R, S, D, T, Z */
    uint32_t live_threads;
    uint64_t resident_bytes, virtual_bytes;
    uint64_t cpu_ns, age_ns;
    struct process_activity activity;
    size_t module_count, thread_count, piece_count, queue_size;
    struct code_module *modules;
    struct thread_stack *threads; /* the first one stands for the rank */
    struct memory_piece *pieces;
    struct queue_entry *queue; /* none unless its MPI calls are traced */
};

/* Accepts NULL. */
void snapshot_destroy(struct snapshot *snapshot);
void script_frames_release(struct script_frames *frames);
void thread_stack_release(struct thread_stack *thread);
/* Drops the threads and variables that a request for these parts would not have given. */
void snapshot_keep_parts(struct snapshot *snapshot, unsigned parts);
/* Adds a copy of the module if it is new. */
int32_t snapshot_module_index(struct snapshot *snapshot, const struct code_module *module);
/* Reads from the pieces. All or nothing. */
bool snapshot_read_memory(const struct snapshot *snapshot, uint64_t address, void *bytes,
                          size_t size);

/* At most SNAPSHOT_SIZE_MAX bytes, for the caller to free. If the last threads or pieces do not
 * fit, the copy's `trouble` says so. */
struct text snapshot_encode(const struct snapshot *snapshot);
/* Takes any bytes. Returns NULL unless they are one whole snapshot. */
struct snapshot *snapshot_decode(struct text bytes);
