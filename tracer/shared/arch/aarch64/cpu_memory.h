/* Where the recorder and its pool lie in an app. The assembler reads this too. Sizes are multiples
 * of the largest page, 64 KiB. */
#pragma once

#define RECORDER_MAPPED_SIZE 0x20000
#define POOL_OFFSET RECORDER_MAPPED_SIZE
#define POOL_UNIT_SIZE 0x10000

/* After the rules comes the table from thread pointers to rings: buckets of (key, ring) pairs. */
#define RING_TABLE_OFFSET 0x10000
#define RING_TABLE_BITS 9
#define RING_BUCKET_BITS 7

/* No register is free at a call, so a stub and then the recorder put two each below the stack. */
#define STUB_SPILL (-176)
#define RECORDER_SPILL (-160)

#ifndef __ASSEMBLER__

#include <stdint.h>

#if __STDC_HOSTED__
#include <sys/auxv.h>

/* Addresses have 39 to 48 bits, as the first stack shows. Programs are loaded from two thirds of
 * the way up, and the start of those 4 GiB stays free. */
static inline uint64_t recorder_address(void)
{
    uint64_t end = UINT64_C(1) << (64 - __builtin_clzl(getauxval(AT_RANDOM)));
    return end / 3 * 2 >> 32 << 32;
}

#define RECORDER_ADDRESS recorder_address()
#else
extern const char recorder_start[] __attribute__((visibility("hidden")));
#define RECORDER_ADDRESS ((uint64_t)recorder_start)
#endif

#endif
