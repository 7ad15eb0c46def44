/* msgpack-c's parser with our own callbacks. Its ready-made one allocates for every array, as
 * much as the input asks for. */
#include "common/format/value_list.h"

#include <msgpack.h>
#include <msgpack/unpack_define.h>

static int add_value(struct value_list *list, struct value value)
{
    if (list->count < 0 || list->count == VALUE_LIST_MAX)
        return -1;
    list->values[list->count++] = value;
    return 0;
}

static int open_array(struct value_list *list)
{
    if (list->count >= 0)
        return -1;
    list->count = 0;
    return 0;
}

#define on_root(list) 0
#define on_array(list, count, object) (*(object) = 0, open_array(*(list)))
#define on_array_item(list, container, object) 0
#define on_nil(list, object) (*(object) = 0, add_value(*(list), (struct value){0}))
#define on_bin(list, base, bytes, size, object)                                                    \
    (*(object) = 0, add_value(*(list), (struct value){.text = {bytes, size}}))
#define on_int64(list, integer, object)                                                            \
    (*(object) = 0, add_value(*(list), (struct value){true, (uint64_t)(integer), {0}}))
#define on_int32 on_int64
#define on_int16 on_int64
#define on_int8 on_int64
#define on_uint64 on_int64
#define on_uint32 on_int64
#define on_uint16 on_int64
#define on_uint8 on_int64
#define on_map(list, count, object) (*(object) = 0, -1)
#define on_map_item(...) (-1)
#define on_true(...) (-1)
#define on_false on_true
#define on_float(list, real, object) ((void)(real), -1)
#define on_double on_float
#define on_str on_true
#define on_ext on_true

#define msgpack_unpack_struct(name) struct parser##name
#define msgpack_unpack_func(type, name) static inline type parser##name
#define msgpack_unpack_callback(name) on##name
#define msgpack_unpack_object int
#define msgpack_unpack_user struct value_list *
#include <msgpack/unpack_template.h>

bool value_list_parse(struct value_list *list, const char *bytes, size_t size, size_t *offset)
{
    struct parser_context parser;
    parser_init(&parser);
    parser.user = list;
    list->count = -1; /* until the array opens */
    return parser_execute(&parser, bytes, size, offset) > 0;
}
