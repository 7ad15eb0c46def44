/* Another process's mappings, memory and unwinding tables, read without stopping it. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "tracer/inspect/mappings.h"

struct loaded_module {
    char *path;
    uint64_t bias;
    Elf *elf;       /* NULL if it cannot be read */
    Dwarf_CFI *cfi; /* or NULL */
    char *image;    /* of one that has no file */
};

struct address_space;

/* Reads the list of mappings, which is empty if the thread has gone. */
struct address_space *address_space_create(pid_t tid);
/* Accepts NULL. */
void address_space_destroy(struct address_space *space);

/* NULL if the address is not mapped. */
const struct region *address_space_region(const struct address_space *space, uint64_t address);
/* In rising order; NULL past the last. */
const struct region *address_space_region_at(const struct address_space *space, size_t index);
/* The module with code at this address, or NULL. Opens its file the first time. */
const struct loaded_module *address_space_module(struct address_space *space, uint64_t address);

/* All or nothing, through a cache. `space` is untyped to suit an expression_scope. */
bool address_space_read(void *space, uint64_t address, void *bytes, size_t size);
void address_space_forget_memory(struct address_space *space);
