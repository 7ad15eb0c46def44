#include "reports/export/json_names.h"

#include <jansson.h>
#include <stdlib.h>
#include <zlib.h>

#include "common/memory.h"

#define BYTE_MARK "\uFFFDx"

enum {
    REMEMBERED_NAMES = 4096
};

struct json_names {
    struct json_name slots[REMEMBERED_NAMES];
};

struct json_names *json_names_create(void)
{
    return allocate(sizeof(struct json_names));
}

void json_name_release(struct json_name *name)
{
    buffer_release(&name->name);
    buffer_release(&name->json);
}

void json_names_destroy(struct json_names *names)
{
    for (size_t i = 0; names && i < REMEMBERED_NAMES; i++)
        json_name_release(&names->slots[i]);
    free(names);
}

static json_t *marked_string(struct text name)
{
    struct buffer marked = {0};
    for (size_t i = 0; i < name.size; i++) {
        unsigned char byte = name.data[i];
        put_format(&marked, byte < 0x80 ? "%c" : BYTE_MARK "%02x", byte);
    }
    json_t *string = json_stringn(marked.data, marked.size);
    buffer_release(&marked);
    return string;
}

static int collect(const char *bytes, size_t size, void *buffer)
{
    put_bytes(buffer, bytes, size);
    return 0;
}

static void remember(struct json_name *slot, struct text name)
{
    slot->name.size = slot->json.size = 0;
    put_bytes(&slot->name, name.data, name.size);
    bool looks_marked = memmem(name.data, name.size, BYTE_MARK, strlen(BYTE_MARK));
    json_t *string = looks_marked ? NULL : json_stringn(name.data, name.size);
    if (!string)
        string = marked_string(name);
    json_dump_callback(string, collect, &slot->json, JSON_ENCODE_ANY);
    json_decref(string);
}

static bool holds(const struct json_name *slot, struct text name)
{
    return text_equal((struct text){slot->name.data, slot->name.size}, name);
}

void put_json_name(struct buffer *buffer, struct json_names *names, struct json_name *latest,
                   struct text name)
{
    if (!name.size) {
        put_string(buffer, name.data ? "\"\"" : "null");
        return;
    }
    if (!holds(latest, name)) {
        uLong hash = crc32(0, (const Bytef *)name.data, name.size);
        struct json_name *slot = &names->slots[hash % REMEMBERED_NAMES];
        if (!holds(slot, name))
            remember(slot, name);
        latest->name.size = latest->json.size = 0;
        put_bytes(&latest->name, name.data, name.size);
        put_bytes(&latest->json, slot->json.data, slot->json.size);
    }
    put_bytes(buffer, latest->json.data, latest->json.size);
}
