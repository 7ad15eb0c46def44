/* File and host names as JSON strings. Remembers recent ones, since most events repeat a name. */
#pragma once

#include "reports/text/buffer.h"

struct json_names;

struct json_name { /* all zeros at first */
    struct buffer name, json;
};

void json_name_release(struct json_name *name);

struct json_names *json_names_create(void);
/* Accepts NULL. */
void json_names_destroy(struct json_names *names);

/* A name is any bytes, and JSON holds only Unicode. In a name that is not UTF-8, each byte over 127
 * becomes U+FFFD, 'x' and two hexadecimal digits. The same is done to a name that already holds
 * U+FFFD and 'x', so no two names give one string. An absent name is null.
 * `latest` keeps the name last given with it, which is tried first: have one for each rank. */
void put_json_name(struct buffer *buffer, struct json_names *names, struct json_name *latest,
                   struct text name);
