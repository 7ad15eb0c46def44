#pragma once

#include "tracer/live/questions.h"

/* For QUESTION_CORE, while the rank is held. */
answerer answer_core;
