/* A module's functions, by address. */
#pragma once

#include <libelf.h>
#include <stdint.h>

struct symbol_table { /* all zeros is an empty one */
    size_t count;
    struct symbol *symbols;
};

/* Adds those of a file, which may be NULL and must outlive the table. */
void symbol_table_add(struct symbol_table *table, Elf *elf);
/* Of several names for the function, the plainest: read, not __read; MPI_Send, not PMPI_Send.
 * NULL if no function covers the address; otherwise *start is set. */
const char *symbol_table_find(const struct symbol_table *table, uint64_t address, uint64_t *start);
/* 0 if there is no function of that name. */
uint64_t symbol_table_address(const struct symbol_table *table, const char *name);
void symbol_table_release(struct symbol_table *table);
