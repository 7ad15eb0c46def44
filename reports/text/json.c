#include "reports/text/json.h"

#include <jansson.h>

#include "common/base/rank_id.h"

#define BYTE_MARK "\uFFFDx"

enum {
    LEVELS_WITH_LINES = 2
};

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

void put_json_name(struct buffer *buffer, struct text name)
{
    if (!name.data) {
        put_string(buffer, "null");
        return;
    }
    bool looks_marked = memmem(name.data, name.size, BYTE_MARK, strlen(BYTE_MARK));
    json_t *string = looks_marked ? NULL : json_stringn(name.data, name.size);
    if (!string)
        string = marked_string(name);
    json_dump_callback(string, collect, buffer, JSON_ENCODE_ANY);
    json_decref(string);
}

static void start_line(struct json *json)
{
    put_char(json->text, '\n');
    put_padding(json->text, json->text->size + json->depth);
}

static struct buffer *start_value(struct json *json, const char *key)
{
    if (json->after_value)
        put_char(json->text, ',');
    if (json->depth && json->depth <= LEVELS_WITH_LINES)
        start_line(json);
    if (key) {
        put_char(json->text, '"');
        put_string(json->text, key);
        put_string(json->text, "\":");
    }
    json->after_value = true;
    return json->text;
}

void json_open(struct json *json, const char *key, char bracket)
{
    put_char(start_value(json, key), bracket);
    json->depth++;
    json->after_value = false;
}

void json_close(struct json *json, char bracket)
{
    if (--json->depth < LEVELS_WITH_LINES && json->after_value)
        start_line(json);
    put_char(json->text, bracket);
    json->after_value = true;
    if (!json->depth)
        put_char(json->text, '\n');
}

void json_add_count(struct json *json, const char *key, uint64_t count)
{
    put_unsigned(start_value(json, key), count);
}

void json_add_fraction(struct json *json, const char *key, double value)
{
    put_format(start_value(json, key), "%.6f", value);
}

void json_add_bytes(struct json *json, uint64_t known, uint64_t unsized_calls)
{
    if (unsized_calls && !known)
        json_add_null(json, "bytes");
    else
        json_add_count(json, "bytes", known);
    json_add_count(json, "unsized_calls", unsized_calls);
}

void json_add_rank(struct json *json, uint32_t id)
{
    json_add_count(json, "rank", rank_in_world(id));
    if (world_of(id))
        json_add_count(json, "world", world_of(id));
}

void json_add_flag(struct json *json, const char *key, bool flag)
{
    put_string(start_value(json, key), flag ? "true" : "false");
}

void json_add_null(struct json *json, const char *key)
{
    put_string(start_value(json, key), "null");
}

void json_add_name(struct json *json, const char *key, struct text name)
{
    put_json_name(start_value(json, key), name);
}

void json_add_lines(struct json *json, const char *key, char *const *lines, size_t count)
{
    json_open(json, key, '[');
    for (size_t i = 0; i < count; i++)
        json_add_name(json, NULL, text_of(lines[i]));
    json_close(json, ']');
}

void json_add_ranks(struct json *json, const char *key, const struct rank_set *ranks)
{
    struct buffer list = {0};
    put_ranks(&list, ranks, SIZE_MAX);
    json_add_name(json, key,
                  (struct text){list.data + 1, list.size - 2}); /* without its brackets */
    buffer_release(&list);
}
