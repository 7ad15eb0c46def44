#include "tracer/send/courier.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "tracer/send/rank_file.h"
#include "tracer/send/uplink.h"

/* How long the aggregator may be silent before the frames go straight into records/. */
enum {
    PATIENCE_MS = 10000,
    PATIENCE_AT_END_MS = 3000,
    PATIENCE_IN_A_HURRY_MS = 250, /* the backlog is full, or the launcher must hear of a failure */
};

enum {
    REVIEW_MS = 50,
    WRITE_RETRY_MS = 1000,
    STUCK_SECONDS = 15,
    STACK_SIZE = 256 * 1024,
};

enum stage {
    STAGE_RUNNING,
    STAGE_DELAYING_EXIT,
    STAGE_STOPPING,
};

struct courier {
    struct destination *destination;
    struct backlog *backlog;
    struct mail *mail;
    pthread_t thread;

    /* Orders. The two plain fields are written before `stage` leaves STAGE_RUNNING. */
    _Atomic uint64_t wanted, wanted_urgently;
    _Atomic enum stage stage;
    int wait_status;
    bool stream_ended;

    /* Answers, under the lock. */
    uv_mutex_t lock;
    uv_cond_t answered;
    enum stage stage_done;
    struct uplink_status outcome;
    _Atomic uint64_t steps; /* a sign of life */

    /* The thread's own. */
    uv_loop_t loop;
    uv_async_t wake;
    uv_timer_t review;
    struct uplink *uplink;
    struct rank_file rank_file;
    bool end_announced, waiting;
    uint64_t waiting_since, next_write_at;
};

static void write_directly(struct courier *courier)
{
    int result;
    while ((result = rank_file_take(&courier->rank_file, courier->destination, courier->backlog)) >
           0)
        courier->steps++;
    uv_update_time(&courier->loop);
    courier->next_write_at = result < 0 ? uv_now(&courier->loop) + WRITE_RETRY_MS : 0;
}

static uint64_t patience(const struct courier *courier, enum stage stage)
{
    const struct uplink_status *status = uplink_status(courier->uplink);
    const struct destination *destination = courier->destination;
    if (stage == courier->stage_done)
        return backlog_released(courier->backlog) < courier->wanted_urgently
                   ? PATIENCE_IN_A_HURRY_MS
                   : PATIENCE_MS;
    if (stage == STAGE_DELAYING_EXIT && courier->wait_status != 0 &&
        destination->identity.ranks != 1 && !status->promised)
        return PATIENCE_IN_A_HURRY_MS;
    /* Until rank 0 has started there is not even a run directory to fall back on. */
    if (destination->placed_by_hand && !status->found && courier->wait_status == 0)
        return PATIENCE_MS;
    return PATIENCE_AT_END_MS;
}

/* For how many ms the aggregator has owed an answer and said nothing. */
static uint64_t silence(struct courier *courier, bool waiting)
{
    uint64_t now = uv_now(&courier->loop), heard_at = uplink_status(courier->uplink)->heard_at;
    if (!waiting || !courier->waiting)
        courier->waiting_since = now;
    courier->waiting = waiting;
    return now - (heard_at > courier->waiting_since ? heard_at : courier->waiting_since);
}

static void complete_stage(struct courier *courier, enum stage stage)
{
    uv_mutex_lock(&courier->lock);
    courier->stage_done = stage;
    courier->outcome = *uplink_status(courier->uplink);
    uv_cond_signal(&courier->answered);
    uv_mutex_unlock(&courier->lock);
    if (stage == STAGE_STOPPING) {
        uplink_destroy(courier->uplink);
        uv_close((uv_handle_t *)&courier->review, NULL);
        uv_close((uv_handle_t *)&courier->wake, NULL);
    }
}

static void on_review(uv_timer_t *timer);

static void advance(void *context)
{
    struct courier *courier = context;
    const struct uplink_status *status = uplink_status(courier->uplink);
    enum stage stage = courier->stage;
    uint64_t wanted = courier->wanted;
    bool ending = stage != courier->stage_done;
    courier->steps++;

    uplink_send(courier->uplink, wanted);
    if (ending && !courier->end_announced) {
        uplink_announce_end(courier->uplink, courier->wait_status, courier->stream_ended);
        courier->end_announced = true;
        courier->waiting = false;
    }
    bool undelivered = backlog_released(courier->backlog) < wanted;
    bool waiting = undelivered || (courier->end_announced && !status->released);
    bool given_up = silence(courier, waiting) >= patience(courier, stage) || status->useless;
    if (undelivered && given_up && (ending || uv_now(&courier->loop) >= courier->next_write_at)) {
        write_directly(courier);
        uplink_send(courier->uplink, wanted);
    }

    /* The rank may be waiting for the run to be finished, so that must not wait for the rank. */
    if (ending && backlog_released(courier->backlog) >= wanted)
        backlog_mark_settled(courier->backlog);
    if (undelivered || ending)
        uv_timer_start(&courier->review, on_review, ending ? REVIEW_MS : PATIENCE_IN_A_HURRY_MS, 0);
    else
        uv_timer_stop(&courier->review);
    if (ending && (!waiting || given_up))
        complete_stage(courier, stage);
}

static void on_review(uv_timer_t *timer)
{
    advance(timer->data);
}

static void on_wake(uv_async_t *wake)
{
    advance(wake->data);
}

static void *run(void *context)
{
    struct courier *courier = context;
    uv_timer_init(&courier->loop, &courier->review);
    courier->review.data = courier;
    courier->uplink = uplink_create(&courier->loop, courier->destination, courier->backlog,
                                    courier->mail, advance, courier);
    uv_run(&courier->loop, UV_RUN_DEFAULT);
    rank_file_close(&courier->rank_file);
    return NULL;
}

static bool start_thread(struct courier *courier)
{
    pthread_attr_t attributes;
    sigset_t all, saved;
    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    bool started = pthread_create(&courier->thread, &attributes, run, courier) == 0;
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

struct courier *courier_start(struct destination *destination, struct backlog *backlog,
                              struct mail *mail)
{
    struct courier *courier = allocate(sizeof *courier);
    courier->destination = destination;
    courier->backlog = backlog;
    courier->mail = mail;
    courier->wait_status = WAIT_STATUS_UNKNOWN;
    courier->stream_ended = true;
    courier->wake.data = courier;
    uv_mutex_init(&courier->lock);
    uv_cond_init(&courier->answered);
    if (uv_loop_init(&courier->loop) == 0 &&
        uv_async_init(&courier->loop, &courier->wake, on_wake) == 0 && start_thread(courier))
        return courier;
    free(courier);
    return NULL;
}

void courier_deliver(struct courier *courier, bool urgent)
{
    courier->wanted = backlog_end(courier->backlog);
    if (urgent)
        courier->wanted_urgently = courier->wanted;
    uv_async_send(&courier->wake);
}

static bool await_stage(struct courier *courier, enum stage stage, struct uplink_status *outcome)
{
    /* The thread closes `wake` only after taking the lock, so not while it is being used here. */
    uv_mutex_lock(&courier->lock);
    courier->wanted = backlog_end(courier->backlog);
    courier->stage = stage;
    uv_async_send(&courier->wake);
    for (bool alive = true; alive && courier->stage_done != stage;) {
        uint64_t steps = courier->steps;
        alive = !uv_cond_timedwait(&courier->answered, &courier->lock, STUCK_SECONDS * SECOND_NS) ||
                courier->steps != steps;
    }
    bool done = courier->stage_done == stage;
    *outcome = courier->outcome;
    uv_mutex_unlock(&courier->lock);
    return done;
}

bool courier_delay_exit(struct courier *courier, int wait_status, bool stream_ended,
                        const char **closing_words)
{
    struct uplink_status outcome;
    courier->wait_status = wait_status;
    courier->stream_ended = stream_ended;
    await_stage(courier, STAGE_DELAYING_EXIT, &outcome);
    *closing_words = outcome.closing_words;
    return outcome.released;
}

bool courier_stop(struct courier *courier)
{
    struct uplink_status outcome;
    if (!await_stage(courier, STAGE_STOPPING, &outcome))
        return false;
    pthread_join(courier->thread, NULL);
    uv_loop_close(&courier->loop);
    uv_cond_destroy(&courier->answered);
    uv_mutex_destroy(&courier->lock);
    free(courier);
    return true;
}
