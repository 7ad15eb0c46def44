/* Values that have no parts, for value_text.c. */
#pragma once

#include "common/base/buffer.h"
#include "common/elf/dwarf_expression.h"

struct printer {
    struct buffer *out;
    const struct expression_scope *scope;
    int depth;
};

struct object {
    Dwarf_Die type; /* without typedefs and qualifiers */
    uint64_t size;
    struct location location;
};

/* Each returns false if the value's bytes are not at hand. The caller then drops what it wrote. */
bool put_base(struct printer *printer, struct object *object);
bool put_enumeration(struct printer *printer, struct object *object);
/* Up to a zero byte, or `limit` of them. */
bool put_characters(struct printer *printer, struct location location, uint64_t limit);
