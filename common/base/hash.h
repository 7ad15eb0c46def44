/* A 64-bit hash whose values stand in for their keys. Runs store it, so it must never change. It
 * needs no C library. */
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline uint64_t hash_number(uint64_t seed, uint64_t number)
{
    uint64_t hash = (seed * 0x9e3779b97f4a7c15U + 1) ^ number;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93U;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93U;
    return hash ^ hash >> 32;
}

static inline uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t size)
{
    const uint8_t *at = bytes;
    uint64_t hash = hash_number(seed, size), word;
    for (; size >= sizeof word; size -= sizeof word, at += sizeof word) {
        __builtin_memcpy(&word, at, sizeof word);
        hash = hash_number(hash, word);
    }
    for (word = 0; size > 0; size--)
        word = word << 8 | *at++;
    return hash_number(hash, word);
}
