/* Remembers how recent names were written, since most events repeat one. */
#pragma once

#include "common/base/buffer.h"

struct name_cache { /* all zeros but the first two at first */
    void (*put)(struct buffer *buffer, struct text name);
    bool quotes_plain_names; /* which is all that `put` may do to them */
    struct cached_name *slots;
};

void put_cached_name(struct buffer *buffer, struct name_cache *cache, struct text name);
void name_cache_release(struct name_cache *cache);
