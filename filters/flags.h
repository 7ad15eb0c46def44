/* The names that strace gives to flags and constants. */
#pragma once

#include "common/base/buffer.h"
#include "filters/syscall.h"

/* Applies where the bits under `mask` equal `value`. A list ends with a NULL name. */
struct named_bits {
    uint32_t mask, value;
    const char *name;
};

extern const struct named_bits access_mode_names[], open_flag_names[], descriptor_flag_names[],
    file_mode_names[], lock_type_names[], resolve_flag_names[], request_names[], signal_names[];

/* The list for a type of argument, or NULL. */
const struct named_bits *argument_names(enum argument_type type);
/* The si_code values of this signal. */
const struct named_bits *signal_code_names(int64_t signal, int64_t code);

/* Writes each name that applies with a '|' after it. Returns the bits that are left. */
uint32_t put_name_prefixes(struct buffer *buffer, const struct named_bits *names, uint32_t value);
/* The names joined by '|', and what is left in hexadecimal. */
void put_names(struct buffer *buffer, const struct named_bits *names, uint32_t value);
void put_signal(struct buffer *buffer, int64_t signal);
/* "ENOENT", or "ERRNO_4000" for a number without a name. */
void put_errno(struct buffer *buffer, int64_t number);
