#include <inttypes.h>
#include <stdlib.h>

#include "reports/stacks/call_path.h"
#include "reports/stacks/render.h"
#include "reports/text/quote.h"

void put_walkback(struct buffer *out, struct symbolizer *symbolizer,
                  const struct snapshot *snapshot, const struct thread_stack *thread)
{
    struct call_path path = call_path_of(symbolizer, snapshot, thread);
    for (size_t i = 0; i < path.count; i++) {
        const struct call_step *step = &path.steps[i];
        put_format(out, "  %s", step->function);
        if (step->source->file) {
            char *file = escape_controls(text_of(basename(step->source->file)));
            put_format(out, "@%s:%d", file, step->source->line);
            free(file);
        } else if (step->source->function || (step->frame && step->frame->module == NO_MODULE)) {
            put_format(out, "@0x%" PRIx64, step->frame->offset);
        }
        put_char(out, '\n');
    }
    call_path_release(&path);
}
