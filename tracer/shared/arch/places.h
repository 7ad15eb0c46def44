/* RECORDER_ADDRESS, RECORDER_MAPPED_SIZE, POOL_OFFSET and POOL_UNIT_SIZE, for this CPU. */
#pragma once

#include "cpu_memory.h"
