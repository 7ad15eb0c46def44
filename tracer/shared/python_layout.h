/* Where one version of CPython keeps its frames, as offsets into its structures. */
#pragma once

#include <stdint.h>

enum {
    PYTHON_POINTER_TAGS = 3 /* bits of a frame's pointer to its code that are not address */
};

struct python_layout {
    uint16_t minor;
    uint16_t runtime_interpreters, interpreter_next, interpreter_threads;
    uint16_t thread_next, thread_id, thread_frame;
    int16_t cframe_frame; /* 3.11 and 3.12 reach the frame by way of another structure; else -1 */
    uint16_t frame_caller, frame_code;
    uint16_t frame_place; /* a pointer to the instruction; before 3.11, an int */
    uint16_t frame_mark;  /* a byte that tells where the C function began; from 3.11 */
    uint16_t code_file, code_name, code_first_line, code_lines, code_instructions;
};
