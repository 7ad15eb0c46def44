/* A rank other than the first. It finds that one through the replay's directory. */
#include <stdlib.h>
#include <unistd.h>

#include "common/base/memory.h"
#include "common/format/run_directory.h"
#include "common/wire/dialer.h"
#include "replay/ranks/link.h"
#include "replay/ranks/session.h"
#include "replay/ranks/target.h"

enum {
    REFUSAL_MS = 2000,
    QUICK_LOOKS = 20,
};

struct follower {
    struct session *session;
    uv_loop_t loop;
    uv_timer_t timer;
    uint64_t gives_up_at;
    char *control;
    struct contact contact;
    struct peer_identity identity;
    struct link link;
    unsigned looks;
    bool has_dialled;
};

/* The first rank tells the user. If that is gone or cannot be found, only some of the others do. */
static void finish(struct follower *follower, bool has_failed, const char *words)
{
    struct session *session = follower->session;
    session->has_failed = has_failed;
    error_set(session->error, "%s", words);
    session_stop(session);
    link_close(&follower->link);
    uv_close((uv_handle_t *)&follower->timer, NULL);
}

static void on_cue(void *context, struct cue cue)
{
    link_send_cue(&((struct follower *)context)->link, cue);
}

static void on_played(void *context, const char *failure)
{
    struct follower *follower = context;
    if (failure) {
        link_send_release(&follower->link, failure);
        return;
    }
    static struct score score;
    stage_score(follower->session->stage, &score);
    size_t size = score_size(follower->session->plan.header->phase_count);
    if (follower->link.channel)
        channel_send(follower->link.channel,
                     &(struct message){MESSAGE_PLAYED, .payload = {(char *)&score, size}});
}

static bool on_message(void *context, const struct message *message)
{
    static const struct stage_handlers handlers = {on_cue, on_played};
    struct follower *follower = context;
    struct session *session = follower->session;
    struct text payload = message->payload;
    struct error error;
    if (message->type == MESSAGE_PLAY && !session->plan.header) {
        run_directory_refresh(follower->control);
        if (session_play(session, &follower->loop, &handlers, follower, &error) < 0)
            link_send_release(&follower->link, error.text);
    } else if (message->type == MESSAGE_CUES) {
        for (struct cue cue; session->stage && cue_take(&payload, &cue);)
            stage_take_cue(session->stage, cue);
    } else if (message->type == MESSAGE_RELEASE) {
        finish(follower, payload.size, "");
    }
    return true;
}

static void on_lost(void *context)
{
    struct follower *follower = context;
    follower->link.channel = NULL;
    finish(follower, true,
           follower->session->rank.number == 1 ? "rank 0 of the replay has died" : "");
}

static void on_drained(void *context)
{
    link_flush(&((struct follower *)context)->link);
}

static void on_tick(uv_timer_t *timer);

static void on_dialled(void *context, struct channel *channel)
{
    static const struct channel_handlers handlers = {on_message, on_lost, on_drained};
    struct follower *follower = context;
    follower->has_dialled = true;
    if ((follower->link.channel = channel))
        channel_trust(channel, &handlers, follower);
    else
        uv_timer_start(&follower->timer, on_tick, TICK_MS, 0);
}

static void give_up(struct follower *follower)
{
    struct error error;
    const char *directory = follower->session->directory;
    if (follower->has_dialled)
        error_set(&error, "rank %u on %s cannot reach rank 0 of the replay, on %s",
                  follower->identity.rank, follower->identity.host, follower->contact.host);
    else
        error_set(&error,
                  "rank %u on %s found no sign of rank 0 in %s for %d s; all hosts must share that "
                  "directory",
                  follower->identity.rank, follower->identity.host, directory, JOIN_SECONDS);
    finish(follower, true, error.text);
}

static void on_tick(uv_timer_t *timer)
{
    struct follower *follower = timer->data;
    const char *directory = follower->session->directory;
    run_directory_refresh(directory);
    /* No player starts before all have joined, so the first rank finds the same and refuses. It is
     * given time to say so, before our exit makes the launcher kill it. */
    uint64_t soon = uv_now(&follower->loop) + REFUSAL_MS;
    bool is_used = target_is_used(directory);
    if (is_used && soon < follower->gives_up_at)
        follower->gives_up_at = soon;
    if (uv_now(&follower->loop) >= follower->gives_up_at)
        is_used ? finish(follower, true, "") : give_up(follower);
    else if (!is_used && contact_load(&follower->contact, follower->control))
        dialer_start(&follower->loop, &follower->contact, &follower->identity, on_dialled,
                     follower);
    else
        uv_timer_start(timer, on_tick, ++follower->looks < QUICK_LOOKS ? 2 : TICK_MS, 0);
}

int follow(struct session *session)
{
    struct follower follower = {
        session, .control = format_string("%s/" CONTROL_DIRECTORY, session->directory),
        .identity = {.rank = session->rank.number, .ranks = session->rank.count}};
    gethostname(follower.identity.host, sizeof follower.identity.host - 1);
    uv_loop_init(&follower.loop);
    follower.gives_up_at = uv_now(&follower.loop) + JOIN_SECONDS * UINT64_C(1000);
    uv_timer_init(&follower.loop, &follower.timer);
    follower.timer.data = &follower;
    uv_timer_start(&follower.timer, on_tick, 0, 0);
    uv_run(&follower.loop, UV_RUN_DEFAULT);
    uv_loop_close(&follower.loop);
    free(follower.control);
    return session->has_failed ? -1 : 0;
}
