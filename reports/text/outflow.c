#include "reports/text/outflow.h"

#include <errno.h>

void outflow_flush(struct outflow *outflow)
{
    struct buffer *text = &outflow->text;
    if (text->size && outflow->encode)
        outflow->encode(text);
    if (text->size && !outflow->failure &&
        fwrite(text->data, 1, text->size, outflow->file) < text->size)
        outflow->failure = errno;
    text->size = 0;
}

int outflow_end(struct outflow *outflow)
{
    outflow_flush(outflow);
    buffer_release(&outflow->text);
    errno = outflow->failure;
    return outflow->failure ? -1 : 0;
}
