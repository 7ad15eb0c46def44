/* Modes, open flags, and the structures that arguments point at, as strace shows them. */
#pragma once

#include "common/base/buffer.h"
#include "filters/syscall.h"

void put_mode(struct buffer *buffer, uint32_t mode);
/* With the access mode first. */
void put_open_flags(struct buffer *buffer, uint32_t flags);
bool open_flags_take_mode(int64_t flags);

/* An argument of a pointer type, from the number and the text that its record keeps. */
void put_pointed_at(struct buffer *buffer, enum argument_type type, int64_t pointer,
                    struct text bytes);
