#include "tracer/events/aio.h"

#include <linux/aio_abi.h>
#include <stdlib.h>

#include "common/base/memory.h"
#include "tracer/events/effects.h"
#include "tracer/inspect/app_memory.h"
#include "tracer/shared/aio_block.h"

enum {
    /* An app that reads completions from the kernel's ring never shows them to us. Past this many,
     * the oldest request is logged with unknown bytes. */
    WAITING_REQUESTS_MAX = 4096,
    OPCODE_ARGUMENT = 3,
    SIZE_ARGUMENT,
    COMPLETION_ARGUMENT,
};

struct aio_request {
    struct journal_entry entry;
    struct aio_request *older, *newer;
    struct account *account;
    struct open_file *file;
    const struct actor *submitter;   /* until its io_submit returns */
    int64_t index;                   /* in that call */
    uint64_t context, address, data; /* what a completion names it by */
    bool completed;
};

static void remove_request(struct observer *observer, struct aio_request *request, bool happened)
{
    struct aio_requests *requests = &observer->requests;
    if (happened) {
        account_add_logged(request->account, &request->entry.record.call);
        journal_close(observer->journal, &request->entry);
    } else {
        journal_withdraw(observer->journal, &request->entry);
    }
    *(request == requests->oldest ? &requests->oldest : &request->older->newer) = request->newer;
    *(request->newer ? &request->newer->older : &requests->newest) = request->older;
    requests->count--;
    open_file_release(request->file);
    free(request);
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
    record->arguments[OPCODE_ARGUMENT] = opcode;
    record->arguments[SIZE_ARGUMENT] = block->size;
    record->arguments[COMPLETION_ARGUMENT] = UNKNOWN;
}

static void add_request(struct observer *observer, struct actor *actor, struct aio_block block,
                        int64_t index)
{
    struct open_file *file = observer_find_file(observer, actor, block.fd);
    if (!observer_wants_file(observer, file)) {
        open_file_release(file);
        return;
    }
    struct aio_requests *requests = &observer->requests;
    struct aio_request *request = reallocate(NULL, sizeof *request);
    *request = (struct aio_request){
        .entry.record = actor->call.entries[0].record,
        .older = requests->newest,
        .account = actor->account,
        .file = file,
        .submitter = actor,
        .index = index,
        .context = actor->raw.arguments[0],
        .address = block.address,
        .data = block.data,
    };
    if (actor->call.entry_count == 0)
        request->entry.record.call.flags = actor->call_flags | CALL_CONTINUES;
    describe_request(&request->entry.record.call, &block, file);
    *(requests->newest ? &requests->newest->newer : &requests->oldest) = request;
    requests->newest = request;
    requests->count++;
    journal_open(observer->journal, &request->entry);
    /* The requests stand for the call. */
    actor->call.entry_count = 0;
    actor->call.is_logged = true;
}

void aio_submit_enter(struct observer *observer, struct actor *actor)
{
    if (!observer->plans[actor->raw.number].selected)
        return;
    const struct aio_block *blocks = (const struct aio_block *)actor->raw.request.data;
    for (size_t i = 0; i < actor->raw.request.size / sizeof *blocks; i++)
        add_request(observer, actor, blocks[i], (int64_t)i);
}

static void end_submission(struct observer *observer, struct aio_request *request,
                           const struct raw_call *raw, enum call_ending ending)
{
    struct call_record *record = &request->entry.record.call;
    request->submitter = NULL;
    if (ending != CALL_RETURNED) {
        remove_request(observer, request, ending == CALL_ABANDONED);
        return;
    }
    record->result = raw->result;
    record->duration = raw->end - raw->start;
    if (request->index >= raw->result) {
        /* Refused. The first is kept to show the call and its error. */
        record->bytes = 0;
        remove_request(observer, request, !(record->flags & CALL_CONTINUES));
    } else if (request->completed) {
        remove_request(observer, request, true);
    }
}

void aio_submit_leave(struct observer *observer, struct actor *actor, enum call_ending ending)
{
    struct aio_requests *requests = &observer->requests;
    for (struct aio_request *request = requests->oldest, *next; request; request = next) {
        next = request->newer;
        if (request->submitter == actor)
            end_submission(observer, request, &actor->raw, ending);
        else if (!request->submitter && requests->count > WAITING_REQUESTS_MAX)
            remove_request(observer, request, true);
    }
}

static struct aio_request *find_waiting(struct aio_request *request, const struct actor *actor,
                                        const struct io_event *event)
{
    while (request &&
           (request->completed || request->address != event->obj || request->data != event->data ||
            request->account != actor->account || request->context != actor->raw.arguments[0]))
        request = request->newer;
    return request;
}

static void complete(struct observer *observer, const struct actor *actor,
                     const struct io_event *event)
{
    struct aio_request *request = find_waiting(observer->requests.oldest, actor, event);
    if (!request)
        return;
    struct call_record *record = &request->entry.record.call;
    /* Requests that reuse one control block look alike. Only a full transfer is then believed. */
    if (event->res == record->arguments[SIZE_ARGUMENT] ||
        !find_waiting(request->newer, actor, event)) {
        record->arguments[COMPLETION_ARGUMENT] = event->res;
        if (record->transfer != TRANSFER_NONE)
            record->bytes = event->res > 0 ? event->res : 0;
    }
    request->completed = true;
    if (!request->submitter)
        remove_request(observer, request, true);
}

void aio_reap_leave(struct observer *observer, struct actor *actor, enum call_ending ending)
{
    (void)ending;
    const struct io_event *events = (const struct io_event *)actor->raw.outcome.data;
    for (size_t i = 0; actor->raw.result > 0 && i < actor->raw.outcome.size / sizeof *events; i++)
        complete(observer, actor, &events[i]);
}

static void forget(struct observer *observer, const struct account *account,
                   const uint64_t *context)
{
    for (struct aio_request *request = observer->requests.oldest, *next; request; request = next) {
        next = request->newer;
        if (request->account == account &&
            (!context || (request->context == *context && !request->submitter)))
            remove_request(observer, request, true);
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
