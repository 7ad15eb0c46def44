/* Where the recorder and its pool lie in an app. The assembler reads this too. */
#pragma once

#define RECORDER_ADDRESS 0x550000000000
#define RECORDER_MAPPED_SIZE RECORDER_SIZE
#define POOL_OFFSET 0x10000
#define POOL_UNIT_SIZE 0x8000
