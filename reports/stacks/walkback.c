#include <inttypes.h>
#include <stdlib.h>

#include "common/base/quote.h"
#include "reports/stacks/render.h"
#include "reports/symbols/call_path.h"

static void put_step(struct buffer *out, const struct call_step *step)
{
    put_format(out, "  %s", step->function);
    if (step->source->file) {
        char *file = display_sentence(text_of(basename(step->source->file)));
        put_format(out, "@%s:%d", file, step->source->line);
        free(file);
    } else if (step->frame && (step->source->function || step->frame->module == NO_MODULE)) {
        put_format(out, "@0x%" PRIx64, step->frame->offset);
    }
}

void put_walkback(struct buffer *out, struct symbolizer *symbolizer,
                  const struct snapshot *snapshot, const struct thread_stack *thread)
{
    struct call_path path = call_path_of(symbolizer, snapshot, thread);
    call_path_hide_interpreter(&path);
    for (size_t i = 0, count; i < path.count; i += count) {
        const struct call_step *step = &path.steps[i];
        for (count = 1;
             step->place && i + count < path.count && step[count].source == step->source;)
            count++;
        put_step(out, step);
        put_format(out, count > 1 ? " (%zu frames)\n" : "\n", count);
    }
    call_path_release(&path);
}
