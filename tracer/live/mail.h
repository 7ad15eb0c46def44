#pragma once

#include "tracer/follow/tracer.h"

/* Handles the messages that have come. */
void mail_handle(struct tracer *tracer);
