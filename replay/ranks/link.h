/* The connection between the first rank and another. Cues that pile up go as one message. */
#pragma once

#include "common/base/buffer.h"
#include "common/wire/channel.h"
#include "replay/player/board.h"

struct link {
    struct channel *channel; /* NULL before it has joined, and after it has gone */
    struct buffer cues;
};

void link_send_cue(struct link *link, struct cue cue);
/* Call it when the channel has drained. */
void link_flush(struct link *link);
/* Ends the replay for the other side. `failure` may be NULL. */
void link_send_release(struct link *link, const char *failure);
/* Takes the next cue off the payload of a MESSAGE_CUES. */
bool cue_take(struct text *payload, struct cue *cue);
void link_close(struct link *link);
