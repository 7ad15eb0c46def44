/* Writes JSON as it goes, so that a document of any size needs no tree. */
#pragma once

#include "common/base/buffer.h"
#include "common/base/rank_set.h"

/* A name is any bytes, and JSON holds only Unicode. In a name that is not UTF-8, each byte over 127
 * becomes U+FFFD, 'x' and two hexadecimal digits. The same is done to a name that already holds
 * U+FFFD and 'x', so no two names give one string. An absent name is null. */
void put_json_name(struct buffer *buffer, struct text name);

struct json { /* all zeros but `text` before the outermost value */
    struct buffer *text;
    unsigned depth;
    bool after_value;
};

/* Each adds a member, or with a NULL key an item of a list. Keys need no escapes. `bracket` is one
 * of {}[]. The outer two levels have a line for each value. */
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);
void json_add_count(struct json *json, const char *key, uint64_t count);
void json_add_fraction(struct json *json, const char *key, double value);
/* "bytes", which is null if all that is known is that some calls' are not; then "unsized_calls". */
void json_add_bytes(struct json *json, uint64_t known, uint64_t unsized_calls);
/* "rank", and "world" unless that is 0. */
void json_add_rank(struct json *json, uint32_t id);
/* As a string such as "0-3,7", which is empty for none. */
void json_add_ranks(struct json *json, const char *key, const struct rank_set *ranks);
void json_add_flag(struct json *json, const char *key, bool flag);
void json_add_null(struct json *json, const char *key);
void json_add_name(struct json *json, const char *key, struct text name);
/* A list of strings. */
void json_add_lines(struct json *json, const char *key, char *const *lines, size_t count);
