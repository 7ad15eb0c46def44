#include "replay/ranks/roster.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "common/base/quote.h"
#include "common/wire/listener.h"
#include "replay/ranks/session.h"
#include "reports/reader/rank_list.h"

enum {
    PARTING_MS = 3000
};

struct member {
    struct roster *roster;
    struct link link;
    char *host; /* NULL until it has joined */
};

struct roster {
    uv_timer_t timer;
    struct listener *listener;              /* NULL once all have joined */
    const struct roster_handlers *handlers; /* NULL after the release */
    void *context;
    uint64_t waits_until;
    uint32_t ranks, joined, connected;
    struct member members[];
};

static uint32_t rank_of(const struct member *member)
{
    return member - member->roster->members;
}

static void report_failure(struct member *member, struct text words)
{
    struct error failure;
    error_set(&failure, "rank %u on %s: %.*s", rank_of(member), member->host, (int)words.size,
              words.data);
    member->roster->handlers->on_failure(member->roster->context, failure.text);
}

static bool on_message(void *context, const struct message *message)
{
    struct member *member = context;
    struct roster *roster = member->roster;
    struct text payload = message->payload;
    if (!roster->handlers)
        return true;
    if (message->type == MESSAGE_CUES) {
        for (struct cue cue; roster->handlers && cue_take(&payload, &cue);)
            roster->handlers->on_cue(roster->context, rank_of(member), cue);
    } else if (message->type == MESSAGE_PLAYED && payload.size <= sizeof(struct score)) {
        struct score *score = memcpy(allocate(sizeof *score), payload.data, payload.size);
        roster->handlers->on_played(roster->context, score);
        free(score);
    } else if (message->type == MESSAGE_RELEASE) {
        report_failure(member, payload);
    }
    return true;
}

static void on_closed(uv_handle_t *timer)
{
    struct roster *roster = timer->data;
    for (uint32_t rank = 0; rank < roster->ranks; rank++)
        free(roster->members[rank].host);
    free(roster);
}

static void on_parted(uv_timer_t *timer)
{
    struct roster *roster = timer->data;
    for (uint32_t rank = 0; rank < roster->ranks; rank++)
        link_close(&roster->members[rank].link);
    uv_close((uv_handle_t *)timer, on_closed);
}

static void on_gone(void *context)
{
    struct member *member = context;
    struct roster *roster = member->roster;
    member->link.channel = NULL;
    roster->connected--;
    if (roster->handlers)
        report_failure(member, text_of("it has died, or cannot be reached any more"));
    else if (!roster->connected)
        uv_timer_start(&roster->timer, on_parted, 0, 0);
}

static void on_drained(void *context)
{
    link_flush(&((struct member *)context)->link);
}

static void stop_listening(struct roster *roster)
{
    if (roster->listener)
        listener_close(roster->listener);
    roster->listener = NULL;
}

static void report_absent(struct roster *roster)
{
    struct rank_list absent = {0};
    for (uint32_t rank = 1; rank < roster->ranks; rank++)
        if (!roster->members[rank].host)
            rank_list_add(&absent, rank);
    struct error failure;
    error_set(&failure,
              "%s did not join within %d s; all hosts must share the replay's directory, and "
              "reach this one over TCP",
              rank_list_phrase(&absent).text, JOIN_SECONDS);
    roster->handlers->on_failure(roster->context, failure.text);
}

static void on_tick(uv_timer_t *timer)
{
    struct roster *roster = timer->data;
    listener_drop_late_handshakes(roster->listener);
    if (roster->joined == roster->ranks) {
        uv_timer_stop(timer);
        stop_listening(roster);
        roster->handlers->on_complete(roster->context);
    } else if (uv_now(timer->loop) > roster->waits_until) {
        report_absent(roster);
    }
}

static void wait_for_next(struct roster *roster)
{
    roster->waits_until = uv_now(roster->timer.loop) + JOIN_SECONDS * UINT64_C(1000);
    uv_timer_start(&roster->timer, on_tick, 0, TICK_MS);
}

static bool admit(void *context, struct channel *channel, const struct peer_identity *peer)
{
    static const struct channel_handlers handlers = {on_message, on_gone, on_drained};
    struct roster *roster = context;
    if (!peer->rank || peer->rank >= roster->ranks || roster->members[peer->rank].host)
        return false;
    struct member *member = &roster->members[peer->rank];
    *member = (struct member){roster, {.channel = channel}, escape_controls(text_of(peer->host))};
    channel_trust(channel, &handlers, member);
    channel_send(channel, &(struct message){.type = MESSAGE_WELCOME});
    roster->joined++;
    roster->connected++;
    wait_for_next(roster);
    return true;
}

struct roster *roster_open(uv_loop_t *loop, const char *control_directory, uint32_t ranks,
                           bool is_on_one_host, const struct roster_handlers *handlers,
                           void *context, struct error *error)
{
    struct roster *roster = allocate(sizeof *roster + ranks * sizeof *roster->members);
    *roster = (struct roster){.handlers = handlers, context, .ranks = ranks, .joined = 1};
    roster->listener =
        listener_open(loop, control_directory, "replay", is_on_one_host, admit, roster, error);
    if (!roster->listener) {
        free(roster);
        return NULL;
    }
    uv_timer_init(loop, &roster->timer);
    roster->timer.data = roster;
    wait_for_next(roster);
    return roster;
}

void roster_start_play(struct roster *roster)
{
    for (uint32_t rank = 1; rank < roster->ranks; rank++)
        if (roster->members[rank].link.channel)
            channel_send(roster->members[rank].link.channel,
                         &(struct message){.type = MESSAGE_PLAY});
}

void roster_send_cue(struct roster *roster, uint32_t rank, struct cue cue)
{
    if (rank < roster->ranks)
        link_send_cue(&roster->members[rank].link, cue);
}

void roster_release(struct roster *roster, const char *failure)
{
    if (!roster)
        return;
    roster->handlers = NULL;
    stop_listening(roster);
    for (uint32_t rank = 1; rank < roster->ranks; rank++)
        link_send_release(&roster->members[rank].link, failure);
    uv_timer_start(&roster->timer, on_parted, roster->connected ? PARTING_MS : 0, 0);
}
