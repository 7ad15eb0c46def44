/* One line on stderr that shows how far a long step is. Silent unless stderr is a terminal. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct progress {
    const char *label; /* such as "writing text" */
    bool enabled;
    bool visible;
    int64_t next_draw_ns;
};

/* How a library tells of a long step. */
struct progress_sink {
    /* May be NULL. A total of 0 says that output is about to start. */
    void (*update)(void *context, uint64_t done, uint64_t total);
    void *context;
};

static inline void progress_tell(const struct progress_sink *sink, uint64_t done, uint64_t total)
{
    if (sink->update)
        sink->update(sink->context, done, total);
}

struct progress progress_start(const char *label);
/* Draws the percentage, once the step has lasted long enough to be noticed. Cheap to call often.
 * `context` is a struct progress, so that this can be a library's callback. A total of 0 erases
 * the line. */
void progress_update(void *context, uint64_t done, uint64_t total);
/* Draws the label at once, for a step that cannot tell how far it is. */
void progress_show(struct progress *progress);
/* Erases the line. Call it before printing anything else. */
void progress_end(struct progress *progress);
