/* The first rank, or the only process. It claims the directory, plans, and tells the user. */
#include <fcntl.h>
#include <stdio.h>

#include "common/base/memory.h"
#include "replay/planner/planner.h"
#include "replay/ranks/roster.h"
#include "replay/ranks/session.h"
#include "replay/ranks/switchboard.h"
#include "replay/ranks/target.h"
#include "replay/telling/telling.h"
#include "reports/text/amounts.h"

enum {
    LONE_PREPARERS_MAX = 8
};

struct leader {
    struct session *session;
    uv_loop_t loop;
    uv_timer_t timer;
    uv_signal_t signals[ENDING_SIGNALS];
    struct target target;
    struct run *run; /* until it has been planned */
    struct roster *roster;
    struct switchboard *switchboard;
    struct replay_progress progress;
    uint32_t ranks, played;
    struct score score;
    bool has_finished;
};

/* The user is told before the others are released: the first to exit may make a launcher kill all.
 */
static void finish(void *context, const char *failure)
{
    struct leader *leader = context;
    struct session *session = leader->session;
    if (leader->has_finished)
        return;
    leader->has_finished = true;
    progress_end(&leader->progress.line);
    if ((session->has_failed = failure))
        tell_user("%s", failure);
    else
        tell_outcome(&session->plan, &leader->score, session->is_fast);
    session_stop(session);
    target_release(&leader->target, failure);
    roster_release(leader->roster, failure);
    uv_close((uv_handle_t *)&leader->timer, NULL);
    for (size_t i = 0; i < COUNT_OF(leader->signals); i++)
        if (leader->signals[i].data)
            uv_close((uv_handle_t *)&leader->signals[i], NULL);
}

static void add_score(void *context, const struct score *more)
{
    struct leader *leader = context;
    struct score *sum = &leader->score;
    sum->end = more->end > sum->end ? more->end : sum->end;
    if (!sum->differences)
        memcpy(sum->first_difference, more->first_difference, sizeof sum->first_difference - 1);
    sum->differences += more->differences;
    for (size_t i = 0; i < SCORED_PHASES_MAX; i++)
        phase_score_add(&sum->phases[i], &more->phases[i]);
    if (++leader->played == leader->ranks)
        finish(leader, NULL);
}

static void on_own_end(void *context, const char *failure)
{
    struct leader *leader = context;
    static struct score score;
    if (failure) {
        finish(leader, failure);
        return;
    }
    stage_score(leader->session->stage, &score);
    add_score(leader, &score);
}

static void on_cue(void *context, uint32_t rank, struct cue cue)
{
    struct leader *leader = context;
    if (leader->switchboard)
        switchboard_take(leader->switchboard, rank, cue);
}

static void on_own_cue(void *context, struct cue cue)
{
    on_cue(context, 0, cue);
}

static void deliver(void *context, uint32_t rank, struct cue cue)
{
    struct leader *leader = context;
    if (rank)
        roster_send_cue(leader->roster, rank, cue);
    else
        stage_take_cue(leader->session->stage, cue);
}

static void on_tick(uv_timer_t *timer)
{
    struct leader *leader = timer->data;
    tell_progress(&leader->progress, &leader->session->plan,
                  stage_progress(leader->session->stage));
}

static void on_signal(uv_signal_t *handle, int number)
{
    struct error failure;
    error_set(&failure, "the replay was ended by signal %d (%s)", number, strsignal(number));
    finish(handle->data, failure.text);
}

static int open_run(struct leader *leader, struct error *error)
{
    if (!leader->run)
        leader->run = run_open(leader->session->run_directory, error);
    return leader->run ? 0 : -1;
}

static int make_plan(struct leader *leader, struct error *error)
{
    const struct session *session = leader->session;
    uint64_t places = run_place_count(leader->run);
    if (session->is_launched && places != leader->ranks)
        return error_set(error,
                         "the run has %s, but the launcher has started %u; start one for each, or "
                         "leave the launcher out to play them all on this host",
                         counted(places, "rank", "ranks").text, leader->ranks);
    struct progress progress = progress_start("planning");
    struct plan_order order = {
        leader->run,
        openat(session->directory_fd, PLAN_FILE, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600),
        session->is_launched || places < LONE_PREPARERS_MAX ? places : LONE_PREPARERS_MAX,
        session->is_fast,
        {progress_update, &progress}};
    struct plan_facts facts = {0};
    int result = order.fd < 0 ? -1 : plan_make(&order, &facts);
    if (result < 0)
        error_set_errno(error, "cannot write %s/" PLAN_FILE, session->directory);
    progress_end(&progress);
    if (result == 0)
        result = tell_prospect(leader->run, &facts, session->directory, error);
    leader->progress =
        (struct replay_progress){progress_start(""), .input_bytes = facts.input_bytes};
    plan_facts_release(&facts);
    return result;
}

static void start(void *context)
{
    static const struct stage_handlers handlers = {on_own_cue, on_own_end};
    struct leader *leader = context;
    struct session *session = leader->session;
    struct error error;
    int result = open_run(leader, &error) < 0 ? -1 : make_plan(leader, &error);
    run_close(leader->run);
    leader->run = NULL;
    if (result < 0 || session_play(session, &leader->loop, &handlers, leader, &error) < 0) {
        finish(leader, error.text);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(leader->signals); i++) {
        uv_signal_init(&leader->loop, &leader->signals[i]);
        leader->signals[i].data = leader;
        if (signal(ending_signals[i], SIG_IGN) != SIG_IGN)
            uv_signal_start(&leader->signals[i], on_signal, ending_signals[i]);
    }
    uv_timer_start(&leader->timer, on_tick, TICK_MS, TICK_MS);
    if (leader->roster) {
        leader->switchboard = switchboard_create(&session->plan, deliver, leader);
        roster_start_play(leader->roster);
    }
}

static int gather_ranks(struct leader *leader, struct error *error)
{
    static const struct roster_handlers handlers = {start, on_cue, add_score, finish};
    const struct session *session = leader->session;
    /* Not every launcher says how many it has started. */
    if (!session->rank.count && open_run(leader, error) < 0)
        return -1;
    leader->ranks = session->rank.count ? session->rank.count : run_place_count(leader->run);
    leader->roster = roster_open(&leader->loop, leader->target.control, leader->ranks,
                                 session->is_on_one_host, &handlers, leader, error);
    return leader->roster ? 0 : -1;
}

int lead(struct session *session)
{
    static struct leader leader;
    struct error error;
    leader = (struct leader){session, .ranks = 1};
    uv_loop_init(&leader.loop);
    uv_timer_init(&leader.loop, &leader.timer);
    leader.timer.data = &leader;
    int result = target_claim(&leader.target, session->directory, &error);
    session->directory_fd = leader.target.fd;
    if (result < 0 || (session->is_launched && gather_ranks(&leader, &error) < 0))
        finish(&leader, error.text);
    else if (!session->is_launched)
        start(&leader);
    uv_run(&leader.loop, UV_RUN_DEFAULT);
    uv_loop_close(&leader.loop);
    switchboard_destroy(leader.switchboard);
    run_close(leader.run);
    *session->error->text = '\0';
    return session->has_failed ? -1 : 0;
}
