/* The part of a stack that may be the user's own: from the first frame outside the libraries for
 * I/O, outwards. The reader, which has the lines, picks one of them. */
#pragma once

#include <sys/types.h>

#include "common/format/snapshot.h"

enum {
    IO_STACK_DEPTH = 12
};

struct io_stack {
    size_t count;
    struct io_frame {
        const struct code_module *module; /* one for each module or script; lasts as the reader */
        uint64_t offset;
    } frames[IO_STACK_DEPTH];
    unsigned traits; /* the THROUGH_ ones */
};

/* Keeps what it has learned of one process's code. */
struct stack_reader;

struct stack_reader *stack_reader_create(pid_t pid);
/* Accepts NULL. */
void stack_reader_destroy(struct stack_reader *reader);
/* For a stopped thread. Returns false if it met code that was not there when the reader was made.
 */
bool stack_reader_read(struct stack_reader *reader, pid_t tid, struct dwarf_registers registers,
                       struct io_stack *stack);
