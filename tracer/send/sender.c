#include "tracer/send/sender.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "tracer/send/aggregator_process.h"
#include "tracer/send/courier.h"
#include "tracer/send/rank_file.h"

enum {
    /* Waking the courier costs more than a frame does, so it is woken for this much at a time. */
    WAKE_SIZE = 192 * 1024,
    DEFAULT_SPOOL_MIB = 1024,
    ROOM_WAIT_SECONDS = 2,
    CATCH_UP_MILLISECONDS = 5,
};

struct sender {
    struct destination destination;
    struct backlog *backlog;
    struct mail mail;
    struct courier *courier; /* NULL if no thread could be started */
    size_t unannounced;      /* bytes that the courier has not been told of */
    uint64_t jammed_at;      /* what was released when a wait for room last failed */
    bool is_outrun; /* the last short wait was in vain, and frames go by way of the spool */
    bool leftovers_reported;
};

static uint64_t spool_limit(void)
{
    const char *setting = getenv("LANLTRACE_SPOOL_MIB");
    if (!setting || !*setting)
        return (uint64_t)DEFAULT_SPOOL_MIB << 20;
    char *end;
    uint64_t mebibytes = strtoull(setting, &end, 10);
    if (!isdigit((unsigned char)*setting) || *end || mebibytes > UINT32_MAX) {
        tell_user("LANLTRACE_SPOOL_MIB=%s is not a whole number of MiB; using %d", setting,
                  DEFAULT_SPOOL_MIB);
        mebibytes = DEFAULT_SPOOL_MIB;
    }
    return mebibytes << 20;
}

static void describe_destination(struct destination *destination, const struct run_settings *run,
                                 const struct stream_identity *identity)
{
    destination->run_directory = run->directory;
    destination->placed_by_hand = !run->job_id;
    snprintf(destination->job_id, JOB_ID_SIZE, "%s",
             run->job_id ? run->job_id : run->claimed_job_id);
    destination->identity = (struct peer_identity){
        .role = *destination->job_id ? PEER_TRACER : PEER_UNSURE_TRACER,
        .rank = identity->rank,
        .ranks = identity->ranks,
        .stream = identity->stream,
        .world = identity->world,
    };
    snprintf(destination->identity.host, HOST_NAME_SIZE, "%s", identity->host);
}

struct sender *sender_create(const struct run_settings *run, const struct stream_identity *identity,
                             enum aggregation aggregation)
{
    struct sender *sender = allocate(sizeof *sender);
    sender->jammed_at = UINT64_MAX;
    describe_destination(&sender->destination, run, identity);

    struct error error;
    if (aggregation == BY_OUR_RANK)
        sender->destination.identity.role = PEER_HELPER;
    else if (aggregation != BY_ANOTHER_RANK &&
             aggregator_process_start(run, aggregation == FOR_THIS_HOST, identity->world, &error) <
                 0)
        tell_user("%s; each rank will store its own records", error.text);
    sender->backlog = backlog_create(spool_create(sender->destination.job_id, spool_limit()));
    sender->mail.reader = pthread_self();
    sender->courier = courier_start(&sender->destination, sender->backlog, &sender->mail);
    return sender;
}

static void deliver_without_courier(struct sender *sender)
{
    struct rank_file file = {0};
    while (rank_file_take(&file, &sender->destination, sender->backlog) > 0)
        continue;
    rank_file_close(&file);
}

static void wake_courier(struct sender *sender, bool urgent)
{
    sender->unannounced = 0;
    if (sender->courier)
        courier_deliver(sender->courier, urgent);
}

/* Slowing down beats losing frames, but only while something is taking them. */
static bool await_room(struct sender *sender, uint64_t released)
{
    if (released == sender->jammed_at)
        return false;
    wake_courier(sender, true);
    if (backlog_await_release(sender->backlog, released, ROOM_WAIT_SECONDS * SECOND_NS))
        return true;
    sender->jammed_at = released;
    return false;
}

/* A short wait costs less than the spool, above all if the courier needs our core. */
static void let_courier_catch_up(struct sender *sender, size_t size)
{
    uint64_t released = backlog_released(sender->backlog);
    uint64_t waiting = backlog_end(sender->backlog) - released + size;
    if (waiting <= BACKLOG_MEMORY / 2)
        sender->is_outrun = false;
    if (waiting <= BACKLOG_MEMORY || sender->is_outrun || !sender->courier)
        return;
    wake_courier(sender, true);
    sender->is_outrun =
        !backlog_await_release(sender->backlog, released, CATCH_UP_MILLISECONDS * MILLISECOND_NS);
}

bool sender_submit(struct sender *sender, const void *frame, const struct frame_header *header,
                   struct error *cause)
{
    bool last = header->kinds & 1u << RECORD_STREAM_END;
    let_courier_catch_up(sender, header->size);
    for (;;) {
        uint64_t released = backlog_released(sender->backlog);
        if (backlog_add(sender->backlog, frame, header->size, last, cause) == 0)
            break;
        if (!await_room(sender, released)) {
            error_add_context(cause, "neither the aggregator nor the run directory took records");
            return false;
        }
    }
    sender->unannounced += header->size;
    if (sender->unannounced >= WAKE_SIZE)
        wake_courier(sender, false);
    return true;
}

void sender_flush(struct sender *sender)
{
    struct error ignored; /* the frames are still in memory, and on their way */
    backlog_secure(sender->backlog, &ignored);
    if (sender->unannounced)
        wake_courier(sender, false);
}

void sender_await_stored(struct sender *sender, int64_t deadline)
{
    if (!sender->courier)
        deliver_without_courier(sender);
    for (;;) {
        uint64_t released = backlog_released(sender->backlog);
        int64_t left = deadline - monotonic_ns();
        if (released == backlog_end(sender->backlog) || left <= 0 || !sender->courier)
            return;
        wake_courier(sender, true);
        backlog_await_release(sender->backlog, released, left);
    }
}

struct message *sender_take_mail(struct sender *sender)
{
    return mailbox_take(&sender->mail.down);
}

void sender_post(struct sender *sender, const struct message *message)
{
    mailbox_put(&sender->mail.up, message);
    wake_courier(sender, false);
}

static void report_leftovers(struct sender *sender)
{
    const struct destination *destination = &sender->destination;
    uint64_t size = backlog_end(sender->backlog) - backlog_released(sender->backlog);
    if (!size || sender->leftovers_reported)
        return;
    sender->leftovers_reported = true;
    struct error error;
    const char *spool = backlog_secure(sender->backlog, &error);
    char *what = format_string("rank %u on %s could not put %" PRIu64 " bytes of records in %s",
                               destination->identity.rank, destination->identity.host, size,
                               destination->run_directory);
    if (spool)
        tell_user("%s; they are in %s: run `lanltrace finish` on that host, or copy its files "
                  "into the run's records/ first",
                  what, spool);
    else
        tell_user("%s, and some are lost: %s", what, error.text);
    free(what);
}

static void delay_exit(struct sender *sender, int wait_status, bool stream_ended)
{
    const struct destination *destination = &sender->destination;
    const char *closing_words = NULL;
    bool answered = false;
    if (sender->courier)
        answered = courier_delay_exit(sender->courier, wait_status, stream_ended, &closing_words);
    else
        deliver_without_courier(sender);
    if (closing_words)
        fputs(closing_words, stderr);
    if (!answered && wait_status == 0 && destination->placed_by_hand &&
        destination->identity.rank == 0 && destination->identity.role != PEER_HELPER &&
        !destination->identity.world)
        tell_user("the aggregator did not answer; once the job has ended, complete the run "
                  "with: lanltrace finish %s",
                  destination->run_directory);
}

void sender_delay_exit(struct sender *sender, int wait_status, bool last_frame_submitted)
{
    struct error ignored;
    backlog_secure(sender->backlog, &ignored);
    delay_exit(sender, wait_status, last_frame_submitted);
    report_leftovers(sender);
    if (!last_frame_submitted)
        backlog_mark_settled(sender->backlog);
}

void sender_destroy(struct sender *sender)
{
    struct error ignored;
    backlog_secure(sender->backlog, &ignored);
    if (!sender->courier)
        deliver_without_courier(sender);
    bool stopped = !sender->courier || courier_stop(sender->courier);
    report_leftovers(sender);
    if (stopped) {
        mailbox_empty(&sender->mail.down);
        mailbox_empty(&sender->mail.up);
        backlog_destroy(sender->backlog);
        free(sender);
    }
}
