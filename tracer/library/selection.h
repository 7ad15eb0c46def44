/* What is done about each symbol of a library. */
#pragma once

#include "tracer/library/library.h"

struct function_name {
    char *text;
    bool is_mpi;
};

/* Accepts NULL. */
void functions_destroy(struct function_selection *selection);

/* Whether the symbol shows that its library is a part of an MPI; and one of a selected function. */
bool symbol_marks_mpi(const char *symbol);
bool functions_takes_mpi_symbol(struct function_selection *selection, const char *symbol);

struct symbol_origin {
    bool is_mpi;
    bool tracks_mpi; /* some of its functions are selected, so the queues need the rest */
    bool is_libc;
};

/* Fills in all but the target. Returns false if the symbol is to be left alone. */
bool functions_describe(struct function_selection *selection, const char *symbol,
                        const struct symbol_origin *origin, struct stubbed_function *function);
/* NULL unless `name` came from functions_describe. */
const struct function_name *functions_name(const struct function_selection *selection,
                                           uint32_t name);
