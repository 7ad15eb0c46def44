#pragma once

#include "common/wire/question.h"
#include "tracer/live/live.h"

/* Runs between stops, with the rings just drained. Returns at most MESSAGE_PAYLOAD_MAX bytes, for
 * the caller to free. A kind that this version does not know gets an empty answer. */
struct text question_answer(struct live *live, const struct question *question);
