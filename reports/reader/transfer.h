/* What a call record says of the data that it moved, held to ranges that are safe to add. */
#pragma once

#include "common/format/record.h"
#include "filters/syscall.h"

/* An exbibyte, or 36 years. */
#define QUANTITY_LIMIT (INT64_C(1) << 60)

/* Unknown and negative values give 0. */
static inline int64_t quantity(int64_t stored)
{
    return stored < 0 ? 0 : stored > QUANTITY_LIMIT ? QUANTITY_LIMIT : stored;
}

static inline bool call_is_transfer(const struct call_record *call)
{
    return call->transfer == TRANSFER_READ || call->transfer == TRANSFER_WRITE;
}

static inline bool call_failed(const struct call_record *call)
{
    return result_is_error(call->result) ||
           (call->flags & CALL_REQUEST && result_is_error(call->arguments[CALL_ARGUMENTS - 1]));
}

/* As Darshan counts reads and writes: those that succeeded, even if they moved nothing. */
static inline bool call_is_finished_transfer(const struct call_record *call)
{
    return call_is_transfer(call) && call->bytes >= 0 && !call_failed(call);
}

/* From its start until its work was seen to be done. */
static inline int64_t call_span(const struct call_record *call)
{
    return quantity(call->latency > 0 ? call->latency : call->duration);
}
