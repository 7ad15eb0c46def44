#include "tracer/events/aio.h"

#include <linux/aio_abi.h>
#include <stdlib.h>

#include "common/base/hash.h"
#include "common/base/memory.h"
#include "tracer/events/effects.h"
#include "tracer/shared/aio_block.h"

enum {
    /* An app that reads completions from the kernel's ring never shows them to us. Past this many,
     * the oldest request is logged with unknown bytes. */
    WAITING_REQUESTS_MAX = 4096,
};

struct aio_request {
    struct queued_request queued;
    struct journal_entry entry;
    struct account *account;
    struct open_file *file;
    struct aio_request *next_submitted; /* by the same call, until that returns */
    int64_t index;                      /* in that call */
    int64_t start;
    uint64_t context;
    bool is_being_submitted, is_settled;
};

static void end_request(struct observer *observer, struct aio_request *request, bool happened)
{
    if (happened) {
        account_add_logged(request->account, &request->entry.record.call);
        journal_close(observer->journal, &request->entry);
    } else {
        journal_withdraw(observer->journal, &request->entry);
    }
    open_file_release(request->file);
    free(request);
}

static void settle(void *observer, struct queued_request *queued, int64_t result, int64_t seen_at)
{
    struct aio_request *request = (struct aio_request *)queued;
    struct call_record *record = &request->entry.record.call;
    record->arguments[REQUEST_COMPLETION] = result;
    record->latency = latency_of(request->start, seen_at);
    if (record->transfer != TRANSFER_NONE && result != UNKNOWN)
        record->bytes = result > 0 ? result : 0;
    request->is_settled = true;
    if (!request->is_being_submitted)
        end_request(observer, request, true);
}

static void describe_request(struct call_record *record, const struct aio_block *block,
                             const struct open_file *file)
{
    int opcode = block->opcode;
    bool reads = opcode == IOCB_CMD_PREAD || opcode == IOCB_CMD_PREADV;
    bool writes = opcode == IOCB_CMD_PWRITE || opcode == IOCB_CMD_PWRITEV;
    record->flags |= CALL_REQUEST;
    record->fd = block->fd < 0 ? -1 : block->fd;
    record->path = file ? file->name : (struct text){0};
    record->file = open_file_id(file);
    record->transfer = reads ? TRANSFER_READ : writes ? TRANSFER_WRITE : TRANSFER_NONE;
    bool appends = writes && ((file && file->appends) || (block->flags & RWF_APPEND));
    if ((reads || writes) && !appends && block->offset >= 0)
        record->offset = block->offset;
    record->arguments[REQUEST_OPCODE] = opcode;
    record->arguments[REQUEST_SIZE] = block->size;
    record->arguments[REQUEST_COMPLETION] = UNKNOWN;
}

static uint64_t tag_of(const struct actor *actor, uint64_t address, uint64_t data)
{
    uint64_t context = hash_number(actor->account->number, actor->raw.arguments[0]);
    return hash_number(hash_number(context, address), data);
}

/* Returns NULL for one that is not to be logged. */
static struct aio_request *add_request(struct observer *observer, struct actor *actor,
                                       const struct aio_block *block)
{
    struct open_file *file = observer_find_file(observer, actor, block->fd);
    if (!observer_wants_file(observer, file)) {
        open_file_release(file);
        return NULL;
    }
    struct aio_request *request = reallocate(NULL, sizeof *request);
    *request = (struct aio_request){
        .queued = {.tag = tag_of(actor, block->address, block->data), .full_result = block->size},
        .entry.record = actor->call.entries[0].record,
        .account = actor->account,
        .file = file,
        .context = actor->raw.arguments[0],
        .is_being_submitted = true,
    };
    if (actor->call.entry_count == 0)
        request->entry.record.call.flags = actor->call_flags | CALL_CONTINUES;
    describe_request(&request->entry.record.call, block, file);
    request_queue_add(&observer->requests, &request->queued);
    journal_open(observer->journal, &request->entry);
    request->start = request->entry.record.time;
    /* The requests stand for the call. */
    actor->call.entry_count = 0;
    actor->call.is_logged = true;
    return request;
}

void aio_submit_enter(struct observer *observer, struct actor *actor)
{
    const struct aio_block *blocks = (const struct aio_block *)actor->raw.request.data;
    size_t count = actor->raw.request.size / sizeof *blocks;
    struct aio_request **link = &actor->call.submitted;
    *link = NULL;
    observer->requests.settle = settle;
    observer->requests.context = observer;
    for (size_t i = 0; observer->plans[actor->raw.number].selected && i < count; i++) {
        if ((*link = add_request(observer, actor, &blocks[i]))) {
            (*link)->index = (int64_t)i;
            link = &(*link)->next_submitted;
        }
    }
}

static void end_submission(struct observer *observer, struct aio_request *request,
                           const struct raw_call *raw, enum call_ending ending)
{
    struct call_record *record = &request->entry.record.call;
    bool is_taken = ending == CALL_RETURNED && request->index < raw->result;
    if (ending == CALL_RETURNED) {
        record->result = raw->result;
        record->duration = raw->end - raw->start;
        record->bytes = is_taken ? record->bytes : 0;
    }
    if (!is_taken && !request->is_settled)
        request_queue_withdraw(&observer->requests, &request->queued);
    request->is_being_submitted = false;
    /* Of those that were refused, the first is kept to show the call and its error. */
    bool is_shown = ending == CALL_RETURNED && !(record->flags & CALL_CONTINUES);
    if (!is_taken || request->is_settled)
        end_request(observer, request, is_taken || is_shown || ending == CALL_ABANDONED);
}

void aio_submit_leave(struct observer *observer, struct actor *actor, enum call_ending ending)
{
    for (struct aio_request *request = actor->call.submitted, *next; request; request = next) {
        next = request->next_submitted;
        end_submission(observer, request, &actor->raw, ending);
    }
    while (observer->requests.count > WAITING_REQUESTS_MAX)
        request_queue_give_up(&observer->requests, observer->requests.oldest);
}

void aio_reap_leave(struct observer *observer, struct actor *actor, enum call_ending ending)
{
    (void)ending;
    const struct io_event *events = (const struct io_event *)actor->raw.outcome.data;
    for (size_t i = 0; actor->raw.result > 0 && i < actor->raw.outcome.size / sizeof *events; i++)
        request_queue_complete(&observer->requests, tag_of(actor, events[i].obj, events[i].data),
                               events[i].res, actor->raw.end);
}

static void forget(struct observer *observer, const struct account *account,
                   const uint64_t *context)
{
    /* Giving up on one may settle its namesakes, but those are to go too. */
    for (struct queued_request *kept = NULL, *next;
         (next = kept ? kept->newer : observer->requests.oldest);) {
        const struct aio_request *request = (struct aio_request *)next;
        if (request->account == account && (!context || request->context == *context))
            request_queue_give_up(&observer->requests, next);
        else
            kept = next;
    }
}

void aio_destroy_leave(struct observer *observer, struct actor *actor, enum call_ending ending)
{
    (void)ending;
    if (actor->raw.result == 0)
        forget(observer, actor->account, &actor->raw.arguments[0]);
}

void aio_forget_process(struct observer *observer, const struct account *account)
{
    forget(observer, account, NULL);
}
