/* What `lanltrace` does for the records once the job has ended. */
#include <signal.h>
#include <unistd.h>

#include "aggregator/aggregator.h"
#include "common/base/clock.h"
#include "common/format/job.h"
#include "common/wire/dialer.h"
#include "common/wire/spool.h"

enum {
    SILENCE_MS = 3000,
    BUSY_TRACER_SECONDS = 4,
};

struct settlement {
    uv_timer_t silence;
    struct dialer *dialer;
    struct channel *channel;
};

static void hang_up(uv_timer_t *silence)
{
    struct settlement *settlement = silence->data;
    dialer_cancel(settlement->dialer);
    channel_close(settlement->channel);
    uv_close((uv_handle_t *)silence, NULL);
}

static bool on_message(void *context, const struct message *message)
{
    struct settlement *settlement = context;
    uv_timer_start(&settlement->silence, hang_up, SILENCE_MS, 0);
    return message->type == MESSAGE_WAIT;
}

static void on_end(void *context)
{
    struct settlement *settlement = context;
    settlement->channel = NULL;
    hang_up(&settlement->silence);
}

static void on_dialled(void *context, struct channel *channel)
{
    static const struct channel_handlers handlers = {on_message, on_end, NULL};
    struct settlement *settlement = context;
    settlement->dialer = NULL;
    settlement->channel = channel;
    if (channel)
        channel_trust(channel, &handlers, settlement);
    else
        hang_up(&settlement->silence);
}

static void await_aggregator(const struct contact *contact)
{
    struct peer_identity identity = {.role = PEER_SETTLER};
    gethostname(identity.host, sizeof identity.host);
    uv_loop_t loop;
    if (uv_loop_init(&loop) < 0)
        return;
    struct sigaction saved;
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, &saved);

    struct settlement settlement = {.silence.data = &settlement};
    uv_timer_init(&loop, &settlement.silence);
    uv_timer_start(&settlement.silence, hang_up, SILENCE_MS, 0);
    settlement.dialer = dialer_start(&loop, contact, &identity, on_dialled, &settlement);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    sigaction(SIGPIPE, &saved, NULL);
}

int aggregator_collect_spools(const char *run_directory, struct error *error)
{
    struct job *job = job_load(run_directory, error);
    if (!job)
        return -1;
    int result = spool_collect(job->id, run_directory,
                               monotonic_ns() + BUSY_TRACER_SECONDS * SECOND_NS, error);
    job_destroy(job);
    return result;
}

int aggregator_settle(const char *run_directory, struct error *error)
{
    struct contact contact;
    if (contact_load(&contact, run_directory)) {
        await_aggregator(&contact);
        contact_withdraw(run_directory);
    }
    return aggregator_collect_spools(run_directory, error);
}
