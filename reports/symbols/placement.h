/* Where a variable, or a part of one, lies at this moment, and how large it is. DWARF gives each of
 * these as a constant, or as something to be worked out from the frame. */
#pragma once

#include "common/elf/dwarf_expression.h"

enum {
    DIMENSIONS_MAX = 15 /* as in Fortran */
};

struct array_shape {
    struct location data;
    bool is_fixed;       /* so that the type's name shows it */
    bool is_first_minor; /* neighbours in memory differ in the first index, not the last */
    size_t dimension_count;
    struct dimension {
        int64_t length, stride;
    } dimensions[DIMENSIONS_MAX];
};

struct location location_displaced(struct location location, uint64_t bytes);

/* Evaluates an attribute such as DW_AT_location. Returns false if the compiler kept no such thing
 * at the scope's place in the code. */
bool die_locate(const struct expression_scope *scope, Dwarf_Die *die, unsigned attribute,
                struct location *location);
/* The atom of an expression that has only one, or else 0. Accepts NULL. */
unsigned single_operation(Dwarf_Attribute *expression);
/* Of a member or a base class, within the object at `whole`. */
struct location member_locate(Dwarf_Die *member, struct location whole);

/* For these, the scope's `object` is the array's or string's own address. */
bool array_is_unallocated(const struct expression_scope *scope, Dwarf_Die *array);
/* Returns false if its size cannot be known. */
bool array_shape_read(const struct expression_scope *scope, Dwarf_Die *array,
                      struct location location, struct array_shape *shape);
bool fortran_string_length(const struct expression_scope *scope, Dwarf_Die *string,
                           int64_t *length);

/* Counts in the order of memory. Returns false past the last element. */
bool array_element_locate(const struct array_shape *shape, int64_t index,
                          struct location *location);
/* The elements in one dimension of an array, or -1 if that is not fixed. */
int64_t dimension_fixed_length(Dwarf_Die *subrange);
