/* What each look into an io_uring shows: new requests, completions, and what was missed. */
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/memory.h"
#include "tracer/events/uring_state.h"

/* By then a request that says nothing when it succeeds has most likely ended. */
#define SILENCE_NS SECOND_NS

enum {
    WAITING_REQUESTS_MAX = 8192
};

/* The kernel's indexes wrap. */
static int32_t ahead(uint32_t index, uint32_t other)
{
    return (int32_t)(index - other);
}

static bool parse_look(const struct uring *uring, struct text text, struct uring_news *news)
{
    if (text.size < sizeof news->look)
        return false;
    memcpy(&news->look, text.data, sizeof news->look);
    if (news->look.cq_count > text.size || news->look.sq_count > text.size)
        return false;
    news->completions = (const struct completion *)(text.data + sizeof news->look);
    news->submissions = (const struct submission *)(news->completions + news->look.cq_count);
    bool is_ours = news->look.id == uring->id;
    uring->observer->urings.views_are_stale |= !is_ours;
    return is_ours && text.size == sizeof news->look +
                                       (size_t)news->look.cq_count * sizeof *news->completions +
                                       news->look.sq_count * sizeof *news->submissions;
}

static struct unreaped *unreaped_at(const struct uring *uring, uint32_t index)
{
    return &uring->unreaped[index & (uring->layout.cq_entries - 1)];
}

/* Settles the requests of those that wait, up to the index `end`. */
static void deliver(struct uring *uring, uint32_t end)
{
    for (uint32_t at;
         uring->unreaped_count && ahead(end, at = uring->cq_seen - uring->unreaped_count) > 0;) {
        struct unreaped next = *unreaped_at(uring, at);
        uring->unreaped_count--;
        if (!(next.completion.flags & COMPLETION_IS_NOT_LAST))
            request_queue_complete(&uring->queue, next.completion.tag, next.completion.result,
                                   next.seen_at > uring->last_return ? next.seen_at
                                                                     : uring->last_return);
    }
}

void uring_deliver_all(struct uring *uring)
{
    deliver(uring, uring->cq_seen);
}

/* A look from outside may be `early`: it shows completions of requests that are still on their way
 * to us, in another thread's recorder. Those are left for the next look. */
static void take_completions(struct uring *uring, const struct uring_news *news, int64_t now,
                             bool may_be_early)
{
    const struct uring_look *look = &news->look;
    int32_t lost = uring->is_polled ? 0 : ahead(look->cq_first, uring->cq_seen);
    may_be_early &= ahead(look->sq_head, uring->sq_next) > 0 && lost <= 0;
    if (lost > 0 || may_be_early)
        uring_deliver_all(uring);
    uring->cq_seen += lost > 0 ? lost : 0;
    if (!uring->unreaped && look->cq_count)
        uring->unreaped = allocate(uring->layout.cq_entries * sizeof *uring->unreaped);
    for (int64_t i = lost < 0 ? -(int64_t)lost : 0; i < look->cq_count; i++) {
        struct completion completion = news->completions[i];
        if (may_be_early && !int_map_get(&uring->queue.by_tag, completion.tag))
            break;
        if (uring->unreaped_count == uring->layout.cq_entries)
            deliver(uring, uring->cq_seen - uring->unreaped_count + 1);
        *unreaped_at(uring, uring->cq_seen++) = (struct unreaped){completion, now};
        uring->unreaped_count++;
        if (may_be_early)
            uring_deliver_all(uring);
    }
    deliver(uring, uring->urgent_requests || lost > 0 ? uring->cq_seen : look->cq_head);
    if (lost > 0) {
        uring->missed[MISS_COMPLETION] += lost;
        request_queue_clear(&uring->queue);
    }
}

static void take_news(struct uring *uring, const struct uring_news *news, int64_t now,
                      bool may_be_early)
{
    int32_t taken = ahead(news->look.sq_head, uring->sq_head);
    if (taken > 0) {
        *(uring->is_polled ? &uring->missed[MISS_POLLED] : &uring->unread) += taken;
        uring->sq_head = news->look.sq_head;
    }
    take_completions(uring, news, now, may_be_early);
}

void uring_look_now(struct uring *uring, pid_t tid, int64_t now)
{
    struct text look = uring_read_look(uring, tid, 0);
    struct uring_news news;
    if (parse_look(uring, look, &news))
        take_news(uring, &news, now, true);
    uring_deliver_all(uring);
    free((char *)look.data);
}

static void claim_submissions(struct uring *uring, struct actor *actor,
                              const struct uring_news *news)
{
    uint32_t head = news->look.sq_head, wanted = (uint32_t)actor->raw.arguments[1];
    if (ahead(head, uring->sq_next) > 0)
        uring->sq_next = head;
    struct uring_request *before = NULL;
    for (uint32_t i; wanted-- && (i = uring->sq_next - head) < news->look.sq_count;) {
        struct submission given = news->submissions[i];
        uring->sq_next++;
        uring->unread--;
        if (given.code == URING_DROPPED)
            continue;
        /* The app has looked at a completion without taking it, and uses its tag again. */
        if (uring->unreaped_count && !before && int_map_get(&uring->queue.by_tag, given.tag))
            uring_deliver_all(uring);
        struct uring_request *request = uring_request_begin(uring, actor, &given, before);
        request->place = head + i;
        before = given.flags & (SUBMISSION_LINKS | SUBMISSION_LINKS_FIRMLY) ? request : NULL;
    }
}

void uring_enter_enter(struct observer *observer, struct actor *actor)
{
    (void)observer;
    struct uring *uring = uring_of_call(actor, actor->raw.arguments[3] & ENTER_BY_INDEX);
    struct raw_call *raw = &actor->raw;
    struct call *call = &actor->call;
    call->uring_file = uring ? open_file_retain(uring->file) : NULL;
    if (!uring)
        return;
    uring->user = actor->account;
    uring->user_tid = actor->tid;
    uring->submitters++;
    struct text look = raw->stopped
                           ? uring_read_look(uring, actor->tid, (uint32_t)raw->arguments[1])
                           : raw->request;
    struct uring_news news;
    bool is_read = parse_look(uring, look, &news);
    if (is_read)
        take_news(uring, &news, raw->start, raw->stopped);
    call->first_request = uring->queue.last_number + 1;
    if (is_read)
        claim_submissions(uring, actor, &news);
    call->last_request = uring->queue.last_number;
    if (raw->stopped)
        free((char *)look.data);
}

/* Those from `head` on were not taken. */
static void end_submission(struct uring *uring, const struct actor *actor, const uint32_t *head,
                           enum call_ending ending)
{
    const struct call *call = &actor->call;
    for (struct queued_request *queued = uring->queue.newest;
         queued && queued->number >= call->first_request;) {
        struct uring_request *request = (struct uring_request *)queued;
        bool is_ours = queued->number <= call->last_request;
        queued = queued->older;
        if (is_ours && (ending == CALL_NEVER_RAN || (head && ahead(request->place, *head) >= 0))) {
            uring->unread += uring->submitters > 1;
            uring_request_withdraw(request);
            queued = uring->queue.newest; /* that may have settled others */
        } else if (is_ours && ending == CALL_RETURNED) {
            request->role.submission_ns = actor->raw.end - actor->raw.start;
        }
    }
}

/* With no other call under way, what the kernel has left may be claimed again. */
static void free_claims(struct uring *uring, uint32_t head)
{
    if (uring->submitters > 1 || ahead(uring->sq_next, head) <= 0)
        return;
    uring->unread += ahead(uring->sq_next, head);
    uring->sq_next = head;
}

static void report_miss(struct observer *observer, const struct account *account, enum miss kind,
                        int64_t count)
{
    struct record record = account_record(account, RECORD_MISSED, account->pid, 0);
    record.missed.kind = kind;
    record.missed.count = count;
    if (count > 0 && observer->plans[SYSCALL_io_uring_enter].selected)
        journal_add(observer->journal, &record);
}

void uring_enter_leave(struct observer *observer, struct actor *actor, enum call_ending ending)
{
    const struct raw_call *raw = &actor->raw;
    struct open_file *file = actor->call.uring_file;
    struct uring *uring = file ? file->uring : NULL;
    if (!uring) {
        report_miss(observer, actor->account, MISS_UNREAD, raw->result);
        return;
    }
    bool reads = ending == CALL_RETURNED && raw->stopped;
    struct text look = reads ? uring_read_look(uring, actor->tid, 0) : raw->outcome;
    struct uring_news news;
    bool is_read = ending == CALL_RETURNED && parse_look(uring, look, &news);
    end_submission(uring, actor, is_read ? &news.look.sq_head : NULL, ending);
    if (is_read || ending == CALL_NEVER_RAN)
        free_claims(uring, is_read ? news.look.sq_head : uring->sq_head);
    if (is_read)
        take_news(uring, &news, raw->end, raw->stopped);
    else if (raw->result > 0 && !uring_is_readable(uring))
        uring->missed[MISS_UNREAD] += (uint32_t)raw->result;
    uring->last_return = ending == CALL_RETURNED ? raw->end : uring->last_return;
    if (reads)
        free((char *)look.data);
    uring->submitters--;
    if (uring->queue.count > WAITING_REQUESTS_MAX)
        uring_deliver_all(uring);
    while (uring->queue.count > WAITING_REQUESTS_MAX)
        request_queue_give_up(&uring->queue, uring->queue.oldest);
    open_file_release(file);
}

void uring_report_misses(struct uring *uring)
{
    if (!uring->user)
        return;
    for (int kind = 0; kind < MISSES; kind++) {
        report_miss(uring->observer, uring->user, kind, uring->missed[kind]);
        uring->missed[kind] = 0;
    }
}

static bool awaits_proof(const struct queued_request *request)
{
    while (request && request->is_silent)
        request = request->after;
    return request;
}

static void give_up_on(struct uring *uring, const struct account *account, int64_t silent_before)
{
    for (struct queued_request *queued = uring->queue.oldest, *next; queued; queued = next) {
        const struct uring_request *request = (struct uring_request *)queued;
        size_t count = uring->queue.count;
        next = queued->newer;
        if (request->account == account ||
            (request->submitted < silent_before && !awaits_proof(queued)))
            request_queue_give_up(&uring->queue, queued);
        if (uring->queue.count + 1 < count) /* that has settled others too */
            next = uring->queue.oldest;
    }
}

void urings_look_around(struct observer *observer, int64_t now, bool quick)
{
    const struct urings *urings = &observer->urings;
    for (size_t i = 0; i < urings->count && (!quick || urings->waiting_opens); i++) {
        struct uring *uring = urings->all[i];
        if (uring->user && (uring->queue.count || (uring->is_polled && !quick)))
            uring_look_now(uring, uring->user_tid, now);
        if (!quick) {
            give_up_on(uring, NULL, now - SILENCE_NS);
            uring_report_misses(uring);
        }
    }
    if (!quick)
        uring_close_unused(observer);
}

void urings_look_last(struct observer *observer, const struct actor *actor, int64_t now)
{
    for (size_t i = 0; i < observer->urings.count; i++)
        if (observer->urings.all[i]->user == actor->account)
            uring_look_now(observer->urings.all[i], actor->tid, now);
}

void urings_forget_process(struct observer *observer, const struct account *account)
{
    for (size_t i = 0; i < observer->urings.count; i++) {
        struct uring *uring = observer->urings.all[i];
        uring_deliver_all(uring);
        give_up_on(uring, account, INT64_MIN);
        if (uring->user != account)
            continue;
        uring_count_unread(uring);
        uring_report_misses(uring);
        uring->user = NULL;
    }
}

void urings_teach_view(struct actor *actor, struct uring_view views[URING_VIEWS])
{
    const struct fd_table *table =
        actor->raw.arguments[3] & ENTER_BY_INDEX ? actor->registered_rings : actor->files;
    const struct open_file *file = table ? fd_table_get(table, (int)actor->raw.arguments[0]) : NULL;
    const struct uring *uring = file ? file->uring : NULL;
    if (!uring || !uring_is_readable(uring))
        return;
    uint64_t key = uring_key(actor->raw.arguments);
    int at = 0;
    while (at < URING_VIEWS - 1 && views[at].key != key)
        at++;
    memmove(views + 1, views, at * sizeof *views);
    views[0] = (struct uring_view){key, uring->id, uring->cq_seen, uring->layout, uring->is_polled};
}
