/* Parses one flat msgpack array of integers, bytes and nils, without allocating. */
#pragma once

#include <stdint.h>

#include "common/base/text.h"

enum {
    VALUE_LIST_MAX = 68 /* a call with every bit of its changes set */
};

struct value {
    bool is_number;
    uint64_t number;
    struct text text; /* points into the input; absent for nil */
};

struct value_list {
    int count;
    struct value values[VALUE_LIST_MAX];
};

/* Moves *offset, which is below `size`, past the array. Returns false on any other input. */
bool value_list_parse(struct value_list *list, const char *bytes, size_t size, size_t *offset);
