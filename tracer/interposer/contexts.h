/* Tells apart the calls that one instruction makes: by the line of Python that led to it, or by the
 * frames above it. The tracer says for each site how, so a plain one costs a single test. */
#pragma once

#include "tracer/interposer/interposer.h"

struct native_frame {
    uint64_t stack_pointer, frame_pointer;
};

static inline uint64_t word_at(uint64_t address)
{
    return *(const uint64_t *)address;
}

/* Only this thread changes its frames. A code object's address can be used again. */
static inline uint64_t python_context(void)
{
    const struct interposer_settings *settings = &interposer_state.settings;
    const struct python_layout *layout = &settings->python;
    uint64_t thread = ((int (*)(void))settings->python_is_initialized)()
                          ? ((uint64_t(*)(void))settings->python_own_thread)()
                          : 0;
    uint64_t frame = thread ? word_at(thread + layout->thread_frame) : 0;
    if (frame && layout->cframe_frame >= 0)
        frame = word_at(frame + layout->cframe_frame);
    uint64_t key = 0;
    for (int depth = 0; frame && depth < settings->call_depth;
         frame = word_at(frame + layout->frame_caller)) {
        if (layout->minor >= 12 && *(const uint8_t *)(frame + layout->frame_mark) >= 3)
            continue;
        uint64_t code = word_at(frame + layout->frame_code) & ~(uint64_t)PYTHON_POINTER_TAGS;
        key = hash_bits(key ^ code, 64) ^ word_at(code + layout->code_file);
        key = hash_bits(key, 64) ^
              (uint64_t) * (const uint32_t *)(frame + layout->frame_place) << 20 ^
              *(const uint32_t *)(code + layout->code_first_line);
        depth++;
    }
    return key;
}

/* Moves `frame` to its caller's, and returns the address that it returns to there. */
static inline uint64_t step_to_caller(struct native_frame *frame, const struct frame_rule *rule)
{
    uint64_t base = rule->from_frame_pointer ? frame->frame_pointer : frame->stack_pointer;
    frame->stack_pointer = base + rule->frame_size;
    if (rule->frame_pointer_at)
        frame->frame_pointer = word_at(frame->stack_pointer + rule->frame_pointer_at);
    return plain_return_address(word_at(frame->stack_pointer + rule->return_address_at));
}

/* Never 0, which is that of the site itself. */
static inline uint64_t next_context(const struct site *site, struct native_frame *frame)
{
    uint64_t key =
        site->division == BY_PYTHON_LINE ? python_context() : step_to_caller(frame, &site->rule);
    key = hash_bits(site->context + 1, 64) ^ key;
    return (key ^ key >> 31) << 1 | 1;
}
