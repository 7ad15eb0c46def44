#include "replay/ranks/link.h"

enum {
    BATCH_BYTES_MAX = MESSAGE_PAYLOAD_MAX / sizeof(struct cue) * sizeof(struct cue)
};

void link_flush(struct link *link)
{
    struct buffer *cues = &link->cues;
    size_t size = cues->size < BATCH_BYTES_MAX ? cues->size : BATCH_BYTES_MAX;
    if (!size || !link->channel)
        return;
    channel_send(link->channel, &(struct message){MESSAGE_CUES, .payload = {cues->data, size}});
    memmove(cues->data, cues->data + size, cues->size -= size);
}

void link_send_cue(struct link *link, struct cue cue)
{
    put_bytes(&link->cues, &cue, sizeof cue);
    if (link->channel && channel_is_drained(link->channel))
        link_flush(link);
}

void link_send_release(struct link *link, const char *failure)
{
    if (link->channel)
        channel_send(link->channel,
                     &(struct message){MESSAGE_RELEASE, .payload = text_of(failure)});
}

bool cue_take(struct text *payload, struct cue *cue)
{
    if (payload->size < sizeof *cue)
        return false;
    memcpy(cue, payload->data, sizeof *cue);
    *payload = text_from(*payload, sizeof *cue);
    return true;
}

void link_close(struct link *link)
{
    channel_close(link->channel);
    link->channel = NULL;
    buffer_release(&link->cues);
}
