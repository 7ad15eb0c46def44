#include "common/base/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"

#define ERASE_LINE "\r\033[K"
#define FIRST_DRAW_NS (300 * MILLISECOND_NS)
#define REDRAW_NS (100 * MILLISECOND_NS)

struct progress progress_start(const char *label)
{
    const char *terminal = getenv("TERM");
    bool capable = !terminal || strcmp(terminal, "dumb") != 0;
    /* A background job must not draw over the prompt. tcgetpgrp fails on all but a terminal. */
    return (struct progress){.label = label,
                             .enabled = capable && tcgetpgrp(STDERR_FILENO) == getpgrp(),
                             .next_draw_ns = monotonic_ns() + FIRST_DRAW_NS};
}

void progress_update(void *context, uint64_t done, uint64_t total)
{
    struct progress *progress = context;
    if (total == 0)
        progress_end(progress);
    if (!progress->enabled || total == 0 || monotonic_ns() < progress->next_draw_ns)
        return;
    fprintf(stderr, ERASE_LINE "lanltrace: %s: %.0f%%", progress->label, 100.0 * done / total);
    progress->visible = true;
    progress->next_draw_ns = monotonic_ns() + REDRAW_NS;
}

void progress_show(struct progress *progress)
{
    if (!progress->enabled)
        return;
    fprintf(stderr, ERASE_LINE "lanltrace: %s...", progress->label);
    progress->visible = true;
}

void progress_end(struct progress *progress)
{
    if (progress->visible)
        fputs(ERASE_LINE, stderr);
    progress->visible = false;
}
