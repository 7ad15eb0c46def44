#include "tracer/send/uplink.h"

#include <signal.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/memory.h"

enum {
    BATCH_SIZE = 256 * 1024,
    BATCH_FRAMES = 128,
    /* Each pause is this part of the time spent looking: prompt at first, then next to free. */
    PAUSE_DIVISOR = 8,
    LONGEST_PAUSE_MS = 5000,
};

struct uplink {
    uv_timer_t retry;
    struct destination *destination;
    struct backlog *backlog;
    struct mail *mail;
    void (*on_change)(void *);
    void *context;
    struct uplink_status status;

    struct contact contact;
    struct dialer *dialer;
    struct channel *channel;
    uint64_t looking_since;

    uint64_t sent, wanted;
    struct message end; /* its type is MESSAGE_RANK_ENDED once the rank has */
    bool end_sent;
    char batch[BATCH_SIZE]; /* borrowed by the channel until it has drained */
};

static void send_batch(struct uplink *uplink)
{
    size_t size = backlog_read(uplink->backlog, &uplink->sent, uplink->batch, BATCH_SIZE);
    struct message messages[BATCH_FRAMES];
    size_t count = 0;
    for (size_t offset = 0; offset < size && count < BATCH_FRAMES; count++) {
        struct frame_header header;
        frame_read_header(uplink->batch + offset, size - offset, &header);
        uplink->sent += header.size;
        messages[count] =
            (struct message){MESSAGE_FRAME, {uplink->sent}, {uplink->batch + offset, header.size}};
        offset += header.size;
    }
    if (count)
        channel_send_many(uplink->channel, messages, count);
}

static void send_more(struct uplink *uplink)
{
    if (!uplink->channel || !channel_is_drained(uplink->channel))
        return;
    for (struct message *message; (message = mailbox_take(&uplink->mail->up)); free(message))
        channel_send(uplink->channel, message);
    if (uplink->sent < uplink->wanted && !uplink->status.useless)
        send_batch(uplink);
    /* If it declines frames, the end waits until they are in records/ by the other way. */
    bool frames_first =
        uplink->sent < uplink->wanted && backlog_released(uplink->backlog) < uplink->wanted;
    if (uplink->end.type == MESSAGE_RANK_ENDED && !uplink->end_sent && !frames_first) {
        channel_send(uplink->channel, &uplink->end);
        uplink->end_sent = true;
    }
}

static void on_stored(struct uplink *uplink, const struct message *message)
{
    backlog_release(uplink->backlog, message->values[0]);
    uplink->looking_since = uv_now(uplink->retry.loop);
}

static void on_declined(struct uplink *uplink, const struct message *message)
{
    (void)message;
    uplink->status.useless = true;
}

static void on_ping(struct uplink *uplink, const struct message *message)
{
    (void)message;
    struct message pong = {.type = MESSAGE_PONG};
    pong.values[0] = monotonic_ns();
    pong.values[1] = wall_minus_monotonic_ns();
    channel_send(uplink->channel, &pong);
}

static void on_wait(struct uplink *uplink, const struct message *message)
{
    (void)message;
    uplink->status.promised = true;
}

static void on_release(struct uplink *uplink, const struct message *message)
{
    uplink->status.released = true;
    if (message->payload.size && !uplink->status.closing_words)
        uplink->status.closing_words = copy_bytes(message->payload.data, message->payload.size);
}

static void pass_on(struct uplink *uplink, const struct message *message)
{
    mailbox_put(&uplink->mail->down, message);
    pthread_kill(uplink->mail->reader, MAIL_SIGNAL);
}

static bool on_message(void *context, const struct message *message)
{
    static void (*const handlers[MESSAGE_TYPES])(struct uplink *, const struct message *) = {
        [MESSAGE_STORED] = on_stored,   [MESSAGE_DECLINED] = on_declined,
        [MESSAGE_PING] = on_ping,       [MESSAGE_WAIT] = on_wait,
        [MESSAGE_RELEASE] = on_release, [MESSAGE_QUESTION] = pass_on,
        [MESSAGE_HOLD] = pass_on,
    };
    struct uplink *uplink = context;
    if (!handlers[message->type])
        return false;
    handlers[message->type](uplink, message);
    uplink->status.heard_at = uv_now(uplink->retry.loop);
    uplink->on_change(uplink->context);
    return true;
}

static void look(uv_timer_t *timer);

static void look_later(struct uplink *uplink)
{
    uint64_t pause = 1 + (uv_now(uplink->retry.loop) - uplink->looking_since) / PAUSE_DIVISOR;
    uv_timer_start(&uplink->retry, look, pause < LONGEST_PAUSE_MS ? pause : LONGEST_PAUSE_MS, 0);
}

static void on_lost(void *context)
{
    struct uplink *uplink = context;
    uplink->channel = NULL;
    uplink->looking_since = uv_now(uplink->retry.loop);
    look_later(uplink);
}

static void on_drained(void *context)
{
    send_more(context);
}

static void on_dialled(void *context, struct channel *channel)
{
    static const struct channel_handlers handlers = {on_message, on_lost, on_drained};
    struct uplink *uplink = context;
    uplink->dialer = NULL;
    uplink->channel = channel;
    uplink->status.useless = !channel;
    if (channel) {
        channel_trust(channel, &handlers, uplink);
        uplink->sent = 0;
        uplink->end_sent = false;
        if (!*uplink->destination->job_id) {
            memcpy(uplink->destination->job_id, uplink->contact.job_id, JOB_ID_SIZE);
            backlog_assign(uplink->backlog, uplink->contact.job_id);
        }
        send_more(uplink);
    } else {
        look_later(uplink);
    }
    uplink->on_change(uplink->context);
}

static void look(uv_timer_t *timer)
{
    struct uplink *uplink = timer->data;
    const struct destination *destination = uplink->destination;
    if (contact_load(&uplink->contact, destination->run_directory) &&
        (!*destination->job_id || strcmp(destination->job_id, uplink->contact.job_id) == 0)) {
        uplink->status.found = true;
        uplink->dialer =
            dialer_start(timer->loop, &uplink->contact, &destination->identity, on_dialled, uplink);
    } else if (uplink->status.found) {
        on_dialled(uplink, NULL);
    } else {
        look_later(uplink);
    }
}

struct uplink *uplink_create(uv_loop_t *loop, struct destination *destination,
                             struct backlog *backlog, struct mail *mail, void (*on_change)(void *),
                             void *context)
{
    struct uplink *uplink = allocate(sizeof *uplink);
    uplink->destination = destination;
    uplink->backlog = backlog;
    uplink->mail = mail;
    uplink->on_change = on_change;
    uplink->context = context;
    uplink->looking_since = uv_now(loop);
    uv_timer_init(loop, &uplink->retry);
    uplink->retry.data = uplink;
    uv_timer_start(&uplink->retry, look, 0, 0);
    return uplink;
}

static void on_closed(uv_handle_t *timer)
{
    struct uplink *uplink = timer->data;
    free(uplink->status.closing_words);
    free(uplink);
}

void uplink_destroy(struct uplink *uplink)
{
    dialer_cancel(uplink->dialer);
    channel_close(uplink->channel);
    uv_close((uv_handle_t *)&uplink->retry, on_closed);
}

const struct uplink_status *uplink_status(const struct uplink *uplink)
{
    return &uplink->status;
}

void uplink_send(struct uplink *uplink, uint64_t position)
{
    uplink->wanted = position;
    send_more(uplink);
}

void uplink_announce_end(struct uplink *uplink, int wait_status, bool stream_ended)
{
    uplink->end = (struct message){MESSAGE_RANK_ENDED, {wait_status, stream_ended}, {0}};
    /* There is no time now for a long pause. */
    if (uv_is_active((uv_handle_t *)&uplink->retry)) {
        uplink->looking_since = uv_now(uplink->retry.loop);
        look_later(uplink);
    }
    send_more(uplink);
}
