/* What DWARF says of an address: its functions, inlined ones included, and their lines. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

struct source_frame {
    char *function; /* readable; NULL if unknown */
    char *file;     /* NULL without debug information */
    int line;
    bool is_inlined;
    /* For finding variables: the function and its blocks around the address, outermost first. */
    size_t scope_count;
    Dwarf_Die *scopes;
};

struct debug_info;

/* Returns NULL if the file, which may be NULL, has none. The file must outlive the result. */
struct debug_info *debug_info_create(Elf *elf);
/* Accepts NULL. */
void debug_info_destroy(struct debug_info *info);

/* The frames at an address, outermost first, and at least one. `info` may be NULL. */
struct source_frame *debug_info_frames(const struct debug_info *info, uint64_t address,
                                       size_t *count);
void source_frames_destroy(struct source_frame *frames, size_t count);

/* These follow an inlined or defining entry to its declaration. They give NULL or `fallback`. */
const char *die_string(Dwarf_Die *die, unsigned attribute);
const char *die_symbol(Dwarf_Die *die);
uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t fallback);
Dwarf_Die *die_type(Dwarf_Die *die, Dwarf_Die *type);

#define FOR_EACH_CHILD(child, parent)                                                              \
    for (int status_ = dwarf_child(parent, child); status_ == 0;                                   \
         status_ = dwarf_siblingof(child, child))
