/* A borrowed run of bytes: not NUL-terminated, and not always UTF-8. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct text {
    const char *data; /* NULL when absent or unknown, which differs from empty */
    size_t size;
};

static inline struct text text_of(const char *string)
{
    return (struct text){string, string ? strlen(string) : 0};
}

static inline uint32_t text_hash(struct text text)
{
    uint64_t hash = text.size, word = 0;
    for (size_t at = 0; at < text.size; at += sizeof word) {
        if (text.size >= sizeof word) /* the last word overlaps the one before it */
            memcpy(&word,
                   text.data + (at + sizeof word <= text.size ? at : text.size - sizeof word),
                   sizeof word);
        else
            for (size_t i = 0; i < text.size; i++)
                word = word << 8 | (uint8_t)text.data[i];
        hash = (hash ^ hash >> 32 ^ word) * 0x9e3779b97f4a7c15U;
    }
    return hash >> 32;
}

static inline struct text text_from(struct text text, size_t start)
{
    return (struct text){text.data + start, text.size - start};
}

static inline bool text_starts_with(struct text text, const char *prefix)
{
    return text.data && text.size >= strlen(prefix) &&
           memcmp(text.data, prefix, strlen(prefix)) == 0;
}

static inline bool text_ends_with(struct text text, const char *suffix)
{
    size_t size = strlen(suffix);
    return text.data && text.size >= size &&
           memcmp(text.data + text.size - size, suffix, size) == 0;
}

static inline bool text_equal(struct text a, struct text b)
{
    if (!a.data || !b.data)
        return a.data == b.data;
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}
