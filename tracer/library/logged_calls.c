#include "tracer/library/logged_calls.h"

#include <stdlib.h>

#include "common/base/memory.h"
#include "common/format/library_call.h"

static inline int64_t widened(int32_t value)
{
    return value == ABSENT ? UNKNOWN : value;
}

void logged_call_take_details(struct library *library, struct logged_call *call,
                              const struct call_details *details)
{
    struct call_record *record = &call->entry.record.call;
    record->arguments[LIBRARY_COMM] = widened(details->comm);
    record->arguments[LIBRARY_PEER] = widened(details->peer);
    record->arguments[LIBRARY_TAG] = widened(details->tag);
    record->arguments[LIBRARY_SOURCE] = widened(details->source);
    record->arguments[LIBRARY_SOURCE_TAG] = widened(details->source_tag);
    record->offset = details->offset;
    record->bytes = details->bytes;
    if (details->file != ABSENT && !call->file) {
        call->file = group_retain(groups_find(&library->groups, details->file));
        record->path = text_of(call->file ? call->file->path : NULL);
        record->file = call->file ? call->file->file_id : 0;
    }
}

static void end_record(struct library *library, struct logged_call *call)
{
    struct call_record *record = &call->entry.record.call;
    if (record->duration == UNKNOWN)
        record->bytes = UNKNOWN;
    journal_close(library->observer->journal, &call->entry);
    group_release(call->file);
    call->file = NULL;
}

/* A call whose frame is used again cannot return any more. */
static inline void close_parked_at(const struct library_thread *thread, uint64_t frame)
{
    struct int_map *parked = &thread->interposer->parked;
    struct logged_call *call = parked->count ? int_map_remove(parked, frame) : NULL;
    if (call) {
        end_record(thread->library, call);
        free(call);
    }
}

void logged_calls_close_parked(const struct library_thread *thread)
{
    INT_MAP_FOR_EACH (struct logged_call, call, &thread->interposer->parked)
        end_record(thread->library, call);
    int_map_clear(&thread->interposer->parked, free);
}

void logged_call_begin(struct slot_reader *reader, const struct event *event, int64_t time,
                       const struct call_site *site)
{
    struct library *library = reader->thread->library;
    struct actor *actor = reader->thread->actor;
    close_parked_at(reader->thread, event->result);
    if (!reader->calls[reader->depth])
        reader->calls[reader->depth] = allocate(sizeof(struct logged_call));
    struct logged_call *call = reader->calls[reader->depth++];
    struct record *whole = &call->entry.record;
    whole->time = time;
    whole->process = actor->account->number;
    whole->pid = actor->account->pid;
    whole->tid = actor->tid;

    struct call_record *record = &whole->call;
    record->number = LIBRARY_CALL_NUMBERS + site->id % LIBRARY_CALL_NUMBERS;
    record->flags = actor->call_flags | (site->function->is_mpi ? CALL_OF_MPI : 0);
    record->duration = record->result = UNKNOWN;
    record->fd = -1;
    record->transfer = site->mpi.traits & MPI_TRAIT_READS    ? TRANSFER_READ
                       : site->mpi.traits & MPI_TRAIT_WRITES ? TRANSFER_WRITE
                                                             : TRANSFER_NONE;
    record->arguments[LIBRARY_SITE] = site->id;
    record->path = (struct text){0};
    record->file = 0;
    call->site = site;
    call->frame = event->result;
    call->flags_outside = actor->call_flags;
    call->is_elsewhere = false;
    logged_call_take_details(library, call, &event->details);
    journal_open(library->observer->journal, &call->entry);
    actor->call_flags = (int64_t)site->id << CALL_ENCLOSING_SHIFT;
    reader->logged++;
}

static struct logged_call *pop_call(struct slot_reader *reader)
{
    struct logged_call *call = reader->calls[--reader->depth];
    reader->thread->actor->call_flags = call->flags_outside;
    return call;
}

void logged_call_close(struct slot_reader *reader)
{
    struct logged_call *call = pop_call(reader);
    if (!call->is_elsewhere)
        end_record(reader->thread->library, call);
}

void logged_call_park(struct slot_reader *reader)
{
    struct logged_call *call = pop_call(reader);
    if (call->is_elsewhere)
        return;
    reader->calls[reader->depth] = NULL;
    close_parked_at(reader->thread, call->frame);
    int_map_put(&reader->thread->interposer->parked, call->frame, call);
}

static struct logged_call *create_stand_in(const struct call_site *site, int64_t flags_outside)
{
    struct logged_call call = {.site = site, .flags_outside = flags_outside, .is_elsewhere = true};
    return copy_bytes(&call, sizeof call);
}

/* The thread that began it may have made no call since, and so still have it open. Or NULL. */
static struct logged_call *take_call_at(const struct library_thread *thread, uint64_t frame)
{
    struct logged_call *parked = int_map_get(&thread->interposer->parked, frame);
    struct logged_call **latest = parked ? &parked : NULL;
    for (size_t i = 0; i < thread->library->reader_count; i++) {
        struct slot_reader *other = thread->library->readers[i];
        uint32_t depth = other->thread->interposer == thread->interposer ? other->depth : 0;
        for (struct logged_call **call = other->calls; call < other->calls + depth; call++)
            if ((*call)->frame == frame && !(*call)->is_elsewhere &&
                (!latest || (*call)->entry.record.time > (*latest)->entry.record.time))
                latest = call;
    }
    if (!latest || latest == &parked)
        return int_map_remove(&thread->interposer->parked, frame);
    struct logged_call *call = *latest;
    *latest = create_stand_in(call->site, call->flags_outside);
    return call;
}

void logged_call_resume(struct slot_reader *reader, const struct event *event,
                        const struct call_site *site)
{
    struct logged_call *call = take_call_at(reader->thread, event->result);
    if (!call)
        call = create_stand_in(site, 0);
    call->site = site;
    call->flags_outside = reader->thread->actor->call_flags;
    free(reader->calls[reader->depth]);
    reader->calls[reader->depth++] = call;
}
