/* The aggregator's life: from taking the run directory to the job's end. */
#include "aggregator/aggregator.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "aggregator/peers.h"
#include "common/format/job.h"
#include "common/wire/listener.h"

enum {
    TICK_MS = 250,
    /* For tracers that are still running when the job is declared over. */
    LAST_CALL_MS = 3000,
};

struct aggregator {
    const char *run_directory;
    const struct aggregator_settings *settings;
    uv_loop_t loop;
    uv_timer_t tick, quiet, last_call;
    uv_signal_t termination;
    uv_work_t finishing;
    struct rank_registry registry;
    struct listener *listener;
    struct peers *peers;
    struct services *services;
    bool over;
    int wait_status;
    char *closing_words;
};

static void close_handle(uv_handle_t *handle, void *unused)
{
    (void)unused;
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

static void shut_down(struct aggregator *aggregator)
{
    if (aggregator->listener)
        listener_close(aggregator->listener);
    services_destroy(aggregator->services);
    if (aggregator->peers)
        peers_dismiss(aggregator->peers, aggregator->closing_words);
    uv_walk(&aggregator->loop, close_handle, NULL);
}

static void finish(uv_work_t *work)
{
    struct aggregator *aggregator = work->loop->data;
    aggregator->closing_words =
        aggregator->settings->finish(aggregator->settings->context, aggregator->wait_status);
}

static void on_finished(uv_work_t *work, int status)
{
    (void)status;
    shut_down(work->loop->data);
}

static void conclude(uv_timer_t *timer)
{
    struct aggregator *aggregator = timer->loop->data;
    /* A short job's only samples may be on their way. */
    if (timer == &aggregator->quiet && peers_are_measuring(aggregator->peers)) {
        uv_timer_start(timer, conclude, TICK_MS, 0);
        return;
    }
    aggregator->over = true;
    uv_timer_stop(&aggregator->quiet);
    uv_timer_stop(&aggregator->last_call);
    peers_stop_storing(aggregator->peers);
    aggregator->wait_status = peers_wait_status(aggregator->peers);
    /* The listener stays open meanwhile, so that `lanltrace finish` waits instead of competing. */
    if (aggregator->settings->finish)
        uv_queue_work(&aggregator->loop, &aggregator->finishing, finish, on_finished);
    else
        shut_down(aggregator);
}

static void on_change(void *context)
{
    struct aggregator *aggregator = context;
    if (aggregator->over)
        return;
    uint64_t quiet = registry_quiet_needed(&aggregator->registry);
    if (quiet == REGISTRY_NEVER)
        uv_timer_stop(&aggregator->quiet);
    else
        uv_timer_start(&aggregator->quiet, conclude, quiet, 0);
    if (aggregator->registry.declared_over && !uv_is_active((uv_handle_t *)&aggregator->last_call))
        uv_timer_start(&aggregator->last_call, conclude, LAST_CALL_MS, 0);
}

static void on_tick(uv_timer_t *timer)
{
    struct aggregator *aggregator = timer->loop->data;
    listener_drop_late_handshakes(aggregator->listener);
    peers_tick(aggregator->peers);
    services_tick(aggregator->services);
    struct rank_registry *registry = &aggregator->registry;
    if (registry->running || registry_is_complete(registry))
        return;
    size_t ended = registry->ended;
    registry_find_rank_files(registry, aggregator->run_directory);
    if (registry->ended != ended)
        on_change(aggregator);
}

/* A batch system signals every process at the time limit; the ranks' last frames follow. */
static void on_termination(uv_signal_t *signal, int number)
{
    (void)number;
    struct aggregator *aggregator = signal->loop->data;
    aggregator->registry.declared_over = true;
    on_change(aggregator);
}

static int serve(const char *run_directory, const struct job *job,
                 const struct aggregator_settings *settings, struct error *error)
{
    struct aggregator aggregator = {.run_directory = run_directory, .settings = settings};
    uv_loop_t *loop = &aggregator.loop;
    int result = uv_loop_init(loop);
    if (result < 0)
        return error_set(error, "cannot start the aggregator: %s", uv_strerror(result));
    loop->data = &aggregator;
    uv_timer_init(loop, &aggregator.tick);
    uv_timer_init(loop, &aggregator.quiet);
    uv_timer_init(loop, &aggregator.last_call);
    uv_signal_init(loop, &aggregator.termination);
    uv_signal_start(&aggregator.termination, on_termination, SIGTERM);

    aggregator.services = services_create(loop, run_directory, job, &settings->watch);
    aggregator.peers = peers_create(loop, run_directory, &aggregator.registry, aggregator.services,
                                    settings->finish, on_change, &aggregator, error);
    if (aggregator.peers)
        aggregator.listener = listener_open(loop, run_directory, job->id, settings->loopback_only,
                                            peers_admit, aggregator.peers, error);
    result = aggregator.listener ? 0 : -1;
    if (result == 0) {
        aggregator.registry.declared_over = job->ended_wall_ns;
        aggregator.registry.launched = job->ranks;
        aggregator.registry.first_world = settings->world;
        uv_timer_start(&aggregator.tick, on_tick, TICK_MS, TICK_MS);
        on_change(&aggregator);
    } else {
        shut_down(&aggregator);
    }
    uv_run(loop, UV_RUN_DEFAULT);
    uv_loop_close(loop);
    registry_release(&aggregator.registry);
    free(aggregator.closing_words);
    return result;
}

int aggregator_run(const char *run_directory, const struct aggregator_settings *settings,
                   struct error *error)
{
    struct job *job = job_load(run_directory, error);
    if (!job)
        return -1;
    /* Ranks that the launcher restarts have a rank 0 of their own. */
    int lock = open(run_directory, O_RDONLY | O_CLOEXEC);
    int result = flock(lock, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK
                     ? error_set(error, "%s already has an aggregator", run_directory)
                     : serve(run_directory, job, settings, error);
    if (lock >= 0)
        close(lock);
    job_destroy(job);
    return result;
}
